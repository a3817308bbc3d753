-- Both searches join the documents in scope before they rank, so no hidden passage takes up a place.

-- name: embedders
-- While a source moves to another embedder, the one that all of its passages have goes on answering.
SELECT coalesce(ready_model, model) AS model, array_agg(name) AS sources
FROM source
WHERE model IS NOT NULL AND EXISTS (SELECT FROM access WHERE source = name AND id = ANY(%(accesses)s::integer[]))
GROUP BY 1 ORDER BY 1;

-- name: nearest
-- An exact scan. Vectors have unit length, so the inner product is the cosine.
SELECT passage_id, document_id, -(vector <#> %(vector)s::halfvec) AS score
FROM embedding
JOIN document ON document.id = embedding.document_id
WHERE document.access_id = ANY(%(accesses)s::integer[]) AND model = %(model)s AND source = ANY(%(sources)s::text[])
ORDER BY score DESC, passage_id
LIMIT %(limit)s;

-- name: bm25
-- Okapi BM25 with k1 = 1.2 and b = 0.75. Its statistics come from the scope alone,
-- so what a reader cannot see has no effect on their ranking.
WITH visible AS MATERIALIZED (
    SELECT id, passages, terms FROM document WHERE access_id = ANY(%(accesses)s::integer[])
), corpus AS (
    SELECT sum(passages)::float8 AS passages, sum(terms)::float8 / sum(passages) AS mean_length FROM visible
), hit AS MATERIALIZED (
    SELECT term, passage_id, document_id, frequency, length
    FROM posting
    WHERE term = ANY(%(terms)s::bigint[]) AND (document_id IN (SELECT id FROM visible)) IS TRUE
), rarity AS (
    SELECT term, weight, ln(1 + (corpus.passages - found + 0.5) / (found + 0.5)) AS idf
    FROM (SELECT term, count(*)::float8 AS found FROM hit GROUP BY term) AS counted
    JOIN unnest(%(terms)s::bigint[], %(weights)s::float8[]) AS asked (term, weight) USING (term)
    CROSS JOIN corpus
), ranked AS (
    SELECT passage_id, document_id,
           sum(weight * idf * frequency * 2.2 / (frequency + 1.2 * (0.25 + 0.75 * length::float8 / mean_length))) AS score
    FROM hit JOIN rarity USING (term) CROSS JOIN corpus
    GROUP BY passage_id, document_id
    ORDER BY score DESC, passage_id
    LIMIT %(limit)s
)
-- The first row also tells how rare each term is, where 1 is as rare as a term can be.
SELECT passage_id, document_id, score,
       CASE WHEN row_number() OVER (ORDER BY score DESC, passage_id) = 1 THEN (
           SELECT jsonb_object_agg(term, idf / ln(1 + (passages - 0.5) / 1.5)) FROM rarity CROSS JOIN corpus
       ) END AS rarity
FROM ranked
ORDER BY score DESC, passage_id;

-- name: passages
SELECT passage.id, section, text, location, context, document.digest, source, key, title, url, modified
FROM passage
JOIN document ON document.id = passage.document_id
WHERE passage.id = ANY(%(ids)s::bigint[]) AND document.access_id = ANY(%(accesses)s::integer[]);

-- name: abbreviations
SELECT short, min(meaning) AS meaning, count(*) AS documents
FROM abbreviation
JOIN document ON document.id = document_id
WHERE (short_term = ANY(%(terms)s::bigint[]) OR meaning_term = ANY(%(terms)s::bigint[]))
  AND document.access_id = ANY(%(accesses)s::integer[])
GROUP BY short, lower(meaning)
ORDER BY documents DESC, short, meaning;

-- name: term_counts
SELECT term, count(*) AS passages
FROM posting JOIN document ON document.id = document_id
WHERE term = ANY(%(terms)s::bigint[]) AND document.access_id = ANY(%(accesses)s::integer[])
GROUP BY term;
