-- Both searches join the documents in scope before they rank, so no hidden passage takes up a place.

-- name: nearest
-- An exact scan. Vectors have unit length, so the inner product orders them as the cosine would.
SELECT passage_id
FROM embedding
JOIN document ON document.id = embedding.document_id
WHERE document.access_id = ANY(%(accesses)s::integer[]) AND model = %(model)s
ORDER BY vector <#> %(vector)s::halfvec, passage_id
LIMIT %(limit)s;

-- name: bm25
-- Okapi BM25 with k1 = 1.2 and b = 0.75. Its statistics come from the scope alone,
-- so what a reader cannot see has no effect on their ranking.
WITH visible AS MATERIALIZED (
    SELECT id, passages, terms FROM document WHERE access_id = ANY(%(accesses)s::integer[])
), corpus AS (
    SELECT sum(passages)::float8 AS passages, sum(terms)::float8 / sum(passages) AS mean_length FROM visible
), hit AS MATERIALIZED (
    SELECT term, passage_id, frequency, length
    FROM posting
    WHERE term = ANY(%(terms)s::bigint[]) AND (document_id IN (SELECT id FROM visible)) IS TRUE
), rarity AS (
    SELECT term, weight * ln(1 + (corpus.passages - found + 0.5) / (found + 0.5)) AS weight
    FROM (SELECT term, count(*)::float8 AS found FROM hit GROUP BY term) AS counted
    JOIN unnest(%(terms)s::bigint[], %(weights)s::float8[]) AS asked (term, weight) USING (term)
    CROSS JOIN corpus
)
SELECT passage_id,
       sum(weight * frequency * 2.2 / (frequency + 1.2 * (0.25 + 0.75 * length::float8 / mean_length))) AS score
FROM hit JOIN rarity USING (term) CROSS JOIN corpus
GROUP BY passage_id
ORDER BY score DESC, passage_id
LIMIT %(limit)s;

-- name: passages
SELECT passage.id, section, text, location, source, key, title, url, modified
FROM passage
JOIN document ON document.id = passage.document_id
WHERE passage.id = ANY(%(ids)s::bigint[]) AND document.access_id = ANY(%(accesses)s::integer[]);
