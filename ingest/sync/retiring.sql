-- name: hide_sources
WITH stopped AS (
    UPDATE run SET state = 'failed', error = 'The source left the settings.', finished = now()
    WHERE finished IS NULL AND source <> ALL(%(kept)s::text[])
)
UPDATE source SET served = false WHERE served AND name <> ALL(%(kept)s::text[]);

-- name: delete_sources
-- With each source's write lock, this cannot deadlock with a worker that still stores its items.
WITH locked AS MATERIALIZED (
    SELECT name, pg_advisory_xact_lock(hashtext('refdesk.source'), hashtext(name))
    FROM source WHERE name <> ALL(%(kept)s::text[]) ORDER BY name
), gone AS (
    DELETE FROM source WHERE name = ANY(ARRAY(SELECT name FROM locked)) RETURNING name
)
DELETE FROM directory WHERE issuer IN (SELECT name FROM gone);
