-- name: hide_sources
WITH stopped AS (
    UPDATE run SET state = 'failed', error = 'The source left the settings.', finished = now()
    WHERE finished IS NULL AND source <> ALL(%(kept)s::text[])
)
UPDATE source SET served = false WHERE served AND name <> ALL(%(kept)s::text[]);

-- name: delete_sources
WITH gone AS (DELETE FROM source WHERE name <> ALL(%(kept)s::text[]) RETURNING name)
DELETE FROM directory WHERE issuer IN (SELECT name FROM gone);
