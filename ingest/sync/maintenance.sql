-- name: terms_due
-- Passage ids only rise, so the newest tells how much has been written since the terms were counted.
SELECT newest FROM (SELECT max(id) AS newest FROM passage) AS passages
WHERE newest >= %(least)s AND newest > coalesce((SELECT 1.1 * corpus.newest FROM corpus), 0);

-- name: lock_terms
SELECT pg_try_advisory_xact_lock(hashtext('refdesk.upkeep'), hashtext('terms')) AS taken;

-- name: forget_terms
DELETE FROM corpus;

-- name: count_terms
INSERT INTO corpus (passages, newest) SELECT coalesce(sum(passages), 0), %(newest)s FROM document;

-- name: analyze
-- Search plans need statistics at once, and autovacuum may be a minute away.
ANALYZE (SKIP_LOCKED) access, access_grant, holding, document, passage, abbreviation, segment, embedding;

-- name: lacks_hnsw_index
SELECT true AS lacks
WHERE (SELECT max(id) FROM passage) >= %(least)s AND NOT EXISTS (SELECT FROM vector_index WHERE model = %(model)s);

-- name: lock_hnsw_indexes
-- Held until the connection closes, since a concurrent build cannot run in a transaction.
SELECT pg_try_advisory_lock(hashtext('refdesk.upkeep'), hashtext('graph')) AS taken;

-- name: set_memory
SELECT set_config('maintenance_work_mem', %(memory)s, false);

-- name: create_hnsw_index
-- The column takes vectors of any length, and an index only those of one, so each model has its own.
CREATE INDEX CONCURRENTLY {name} ON embedding USING hnsw ((vector::halfvec({dimensions})) halfvec_ip_ops)
WHERE model = {model};

-- name: record_hnsw_index
INSERT INTO vector_index (model, name) VALUES (%(model)s, %(name)s);

-- name: forget_unused_hnsw_indexes
DELETE FROM vector_index
WHERE NOT EXISTS (SELECT FROM source WHERE vector_index.model IN (source.model, source.ready_model));

-- name: unrecorded_hnsw_indexes
SELECT relname AS name FROM pg_index JOIN pg_class ON pg_class.oid = indexrelid
WHERE indrelid = 'embedding'::regclass AND starts_with(relname, 'embedding_graph_')
  AND relname NOT IN (SELECT name FROM vector_index);

-- name: drop_hnsw_index
DROP INDEX CONCURRENTLY {name};
