-- Both searches take the documents in scope from core/search/corpus.py, and filter by them before they rank,
-- so no hidden passage takes up a place. A bitmap of them is read with get_bit, which raises past its end.
-- A long list of ids stands in a subquery, where the planner does not spend time on each of them.

-- name: document_shards
SELECT shard, string_agg(uuid_send(stamp), '' ORDER BY stamp) AS stamps
FROM stamp WHERE of_table = 'document' GROUP BY shard ORDER BY shard;

-- name: document_shard
-- The size of a shard is that of the trigger `stamp_documents`.
SELECT coalesce(string_agg(int4send(id) || int4send(access_id) || int4send(passages) || int4send(terms), '' ORDER BY id), '')
FROM document_size WHERE id BETWEEN %(shard)s::bigint * 4096 AND %(shard)s::bigint * 4096 + 4095;

-- name: accesses_of_sources
SELECT ARRAY(SELECT id FROM access WHERE source = ANY(%(sources)s::text[])) AS accesses;

-- name: embedders
-- While a source moves to another embedder, the one that all of its passages have goes on answering.
SELECT coalesce(ready_model, model) AS model, array_agg(name) AS sources
FROM source WHERE model IS NOT NULL GROUP BY 1 ORDER BY 1;

-- name: nearest_by_scan
-- Vectors have unit length, so the inner product is the cosine.
SELECT passage_id, document_id, -(vector <#> %(vector)s::halfvec) AS score
FROM embedding
WHERE document_id = ANY((SELECT %(documents)s::integer[])::integer[]) AND model = %(model)s
ORDER BY score DESC, passage_id
LIMIT %(limit)s;

-- name: vector_backlog
SELECT up_to FROM vector_backlog;

-- name: vector_shards
SELECT version, model FROM vector_shard ORDER BY number, model;

-- name: vector_shard
SELECT packed FROM vector_shard WHERE version = %(version)s;

-- name: changed_vectors
SELECT coalesce(array_agg(passage_id), '{}') AS passages, coalesce(array_agg(document_id), '{}') AS documents
FROM changed_vector WHERE document_id IS NOT NULL;

-- name: nearest_among
SELECT passage_id, document_id, -(vector <#> %(vector)s::halfvec) AS score
FROM embedding
WHERE passage_id = ANY((SELECT %(ids)s::bigint[])::bigint[]) AND model = %(model)s
  AND CASE WHEN document_id < 8 * length(%(bitmap)s) THEN get_bit(%(bitmap)s, document_id) = 1 END
ORDER BY score DESC, passage_id
LIMIT %(limit)s;

-- name: passages
SELECT passage.id, position, section, text, location, context, structure, document.digest, source, key, title, url,
       modified, (SELECT owner FROM document_owner WHERE id = document.id)
FROM passage
JOIN document ON document.id = passage.document_id
WHERE passage.id = ANY(%(ids)s::bigint[]) AND document.access_id = ANY(%(accesses)s::integer[]);

-- name: passages_with_blocks
-- The passages of a document that have lines of these blocks, the nearest to the given passage first.
SELECT other.id
FROM passage AS own
JOIN document ON document.id = own.document_id
JOIN passage AS other ON other.document_id = own.document_id
WHERE own.id = %(id)s AND document.access_id = ANY(%(accesses)s::integer[])
  AND other.first_block <= %(last)s AND other.last_block >= %(first)s
ORDER BY abs(other.position - own.position), other.position
LIMIT %(limit)s;

-- name: passages_around
-- Of two that are equally near, the later comes first, since a text goes on forwards.
SELECT other.id
FROM passage AS own
JOIN document ON document.id = own.document_id
JOIN passage AS other ON other.document_id = own.document_id
WHERE own.id = %(id)s AND document.access_id = ANY(%(accesses)s::integer[])
ORDER BY abs(other.position - own.position), other.position DESC
LIMIT %(limit)s;

-- name: all_passages
SELECT passage.id
FROM passage JOIN document ON document.id = passage.document_id
WHERE document.access_id = ANY(%(accesses)s::integer[])
ORDER BY source, key, position;

-- name: abbreviations
SELECT short, min(meaning) AS meaning, count(*) AS documents
FROM abbreviation
JOIN document ON document.id = document_id
WHERE (short_term = ANY(%(terms)s::bigint[]) OR meaning_term = ANY(%(terms)s::bigint[]))
  AND document.access_id = ANY(%(accesses)s::integer[])
GROUP BY short, lower(meaning)
ORDER BY documents DESC, short, meaning;

-- name: readable
SELECT reference FROM item JOIN document USING (id)
WHERE reference = ANY(%(references)s::text[]) AND document.access_id = ANY(%(accesses)s::integer[]);
