-- name: tables
SELECT relname AS name FROM pg_class
WHERE relnamespace = current_schema()::regnamespace AND relkind IN ('r', 'p')
  AND oid NOT IN (SELECT objid FROM pg_depend WHERE deptype = 'e');

-- name: has_rows
SELECT EXISTS (SELECT FROM {table}) AS found;

-- name: other_connections
SELECT count(*) AS connections FROM pg_stat_activity
WHERE datname = current_database() AND usename = current_user AND backend_type = 'client backend'
  AND pid <> pg_backend_pid();

-- name: begin
BEGIN;
SET client_min_messages = error;
-- Building the indexes of large tables is quicker with this.
SET maintenance_work_mem = '256MB';

-- name: drop_everything
-- All that migrations make. DROP OWNED would also revoke what the administrator granted, and may take pgvector.
DO $$
DECLARE
    statement text;
BEGIN
    FOR statement IN
        SELECT format('DROP %s IF EXISTS %s CASCADE', kind, name)
        FROM (
            SELECT CASE relkind WHEN 'v' THEN 'VIEW' WHEN 'S' THEN 'SEQUENCE' ELSE 'TABLE' END AS kind,
                   oid::regclass::text AS name, oid, relnamespace AS namespace, relowner AS owner
            FROM pg_class WHERE relkind IN ('r', 'p', 'v', 'S')
            UNION ALL
            SELECT 'ROUTINE', oid::regprocedure::text, oid, pronamespace, proowner FROM pg_proc
        ) AS made
        WHERE namespace = current_schema()::regnamespace AND pg_get_userbyid(owner) = current_user
          AND oid NOT IN (SELECT objid FROM pg_depend WHERE deptype IN ('e', 'i'))
        -- Sorting works out every name first. A view that has gone with its table would be named by its number.
        ORDER BY 1
    LOOP
        EXECUTE statement;
    END LOOP;
END
$$;

-- name: verify_and_commit
-- For psql, after the backup's own statements, which clear the search path.
RESET search_path;
SET refdesk.known_version = :known_version;
DO $$
BEGIN
    IF to_regclass('migration') IS NULL OR to_regclass('access_grant') IS NULL THEN
        RAISE 'it is not a backup of Refdesk';
    ELSIF (SELECT max(version) FROM migration) > current_setting('refdesk.known_version')::integer THEN
        RAISE 'a newer Refdesk made it, so upgrade first';
    END IF;
END
$$;
DELETE FROM worker;
COMMIT;

-- name: analyze
-- A backup holds no statistics, and search plans need them.
ANALYZE {tables};

-- name: lock_out_migrations
-- The lock that migrations take, so that a process that starts meanwhile waits until this connection closes.
SELECT pg_advisory_lock(hashtext('refdesk.migrate'), 0);
