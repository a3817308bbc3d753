-- name: lock
SELECT pg_advisory_xact_lock(hashtext('refdesk.migrate'), 0);

-- name: create_record
CREATE TABLE IF NOT EXISTS migration (
    version integer PRIMARY KEY,
    applied timestamptz NOT NULL DEFAULT now()
);

-- name: version
SELECT coalesce(max(version), 0) AS version FROM migration;

-- name: limit_waiting
-- While a migration waits for a lock, every question waits behind it.
SET LOCAL lock_timeout = '2s';

-- name: record
INSERT INTO migration (version) VALUES (%(version)s);

-- name: create_pgvector
CREATE EXTENSION IF NOT EXISTS vector;

-- name: pgvector_version
SELECT string_to_array(extversion, '.')::integer[] AS version FROM pg_extension WHERE extname = 'vector';

-- name: create_reader_role
-- Roles belong to the whole server, so another database may be creating this one at the same moment.
DO $$
BEGIN
    IF to_regrole('refdesk_reader') IS NULL THEN
        BEGIN
            CREATE ROLE refdesk_reader NOLOGIN;
        EXCEPTION WHEN duplicate_object OR unique_violation THEN NULL;
        END;
    END IF;
    IF NOT pg_has_role('refdesk_reader', 'SET') THEN
        GRANT refdesk_reader TO CURRENT_USER;
    END IF;
    IF NOT has_schema_privilege('refdesk_reader', current_schema(), 'USAGE') THEN
        EXECUTE format('GRANT USAGE ON SCHEMA %I TO refdesk_reader', current_schema());
    END IF;
END
$$;

-- name: reader_bypasses_policies
SELECT rolsuper OR rolbypassrls AS bypasses FROM pg_roles WHERE rolname = 'refdesk_reader';
