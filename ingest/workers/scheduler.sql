-- name: finish_runs
-- A run is done when its source has nothing left to index or embed. Items that it set aside are then free again.
WITH ended AS (
    UPDATE run SET state = CASE WHEN error IS NULL THEN 'done' ELSE 'failed' END, finished = now()
    WHERE finished IS NULL AND state = 'indexing'
      AND NOT EXISTS (
          SELECT FROM item WHERE item.source = run.source AND item.state = 'pending' AND claimed_until < 'infinity'
      )
      AND NOT EXISTS (SELECT FROM unembedded WHERE unembedded.source = run.source)
    RETURNING source, added + updated + removed AS changes
), released AS (
    UPDATE item SET claimed_until = '-infinity'
    WHERE id IN (
        SELECT id FROM item
        WHERE source IN (SELECT source FROM ended) AND state = 'pending' AND claimed_until = 'infinity'
        FOR UPDATE SKIP LOCKED
    )
)
SELECT changes FROM ended;

-- name: switch_models
-- Once every passage has the new model's vector, that model answers, and the other vectors go.
WITH switched AS (
    UPDATE source SET ready_model = model
    WHERE ready_model IS DISTINCT FROM model AND NOT EXISTS (SELECT FROM unembedded WHERE unembedded.source = name)
    RETURNING name, model
)
DELETE FROM embedding USING document, switched
WHERE document.id = document_id AND document.source = switched.name AND embedding.model <> switched.model;

-- name: delete_old_runs
DELETE FROM run
WHERE finished < now() - interval '30 days'
  AND id NOT IN (SELECT max(id) FROM run GROUP BY source, state);

-- name: next_steps
-- The step that each source is ready for. Text comes before vectors, so that keywords find it early.
SELECT source, 'list' AS step FROM run
WHERE finished IS NULL
GROUP BY source
HAVING coalesce(bool_or(leased_until < now()) FILTER (WHERE state = 'listing'), bool_or(state = 'requested'))
UNION ALL
SELECT source, step
FROM (SELECT DISTINCT source FROM run WHERE finished IS NULL AND state = 'indexing') AS open,
LATERAL (
    SELECT CASE
        WHEN EXISTS (SELECT FROM item WHERE item.source = open.source AND state = 'pending' AND claimed_until < now())
            THEN 'index'
        WHEN EXISTS (SELECT FROM unembedded WHERE unembedded.source = open.source AND claimed_until < now())
            THEN 'embed'
    END AS step
) AS ready
WHERE step IS NOT NULL;

-- name: any_document
SELECT id FROM document LIMIT 1;

-- name: due
SELECT name
FROM unnest(%(sources)s::text[], %(intervals)s::interval[]) AS scheduled (name, every)
WHERE NOT EXISTS (SELECT FROM run WHERE source = name AND requested > now() - every);

-- name: announce
INSERT INTO worker (name, role, seen) VALUES (%(name)s, %(role)s, now())
ON CONFLICT (name) DO UPDATE SET seen = now();

-- name: withdraw
DELETE FROM worker WHERE name = %(name)s OR seen < now() - interval '1 day';

-- name: workers
SELECT role, count(*) AS workers FROM worker WHERE seen > now() - interval '10 seconds' GROUP BY role;
