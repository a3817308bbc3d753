-- Every write to `access_grant` or `document` leaves a new random stamp in the same transaction. So two snapshots that
-- see the same stamps see the same rows, and a process can keep what it has worked out from them. That also holds
-- between a database and its backups and copies. Documents are stamped in shards of ids, so a sync outdates few.
CREATE TABLE stamp (
    of_table text NOT NULL,
    shard integer NOT NULL,
    stamp uuid NOT NULL DEFAULT gen_random_uuid(),
    PRIMARY KEY (of_table, shard, stamp)
);

-- Each writer adds a row of its own, and removes only those that nobody else is removing. So none waits for another.
CREATE FUNCTION renew_stamps(name text, shards integer[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM stamp WHERE ctid = ANY(ARRAY(
        SELECT ctid FROM stamp WHERE of_table = name AND shard = ANY(shards) FOR UPDATE SKIP LOCKED
    ));
    INSERT INTO stamp (of_table, shard) SELECT name, unnest(shards);
END
$$;

CREATE FUNCTION stamp_grants() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM renew_stamps('access_grant', '{0}') WHERE EXISTS (SELECT FROM changed);
    RETURN NULL;
END
$$;

CREATE FUNCTION stamp_documents() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM renew_stamps('document', ARRAY(SELECT DISTINCT id / 4096 FROM changed)) WHERE EXISTS (SELECT FROM changed);
    RETURN NULL;
END
$$;

CREATE FUNCTION drop_stamps() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM stamp WHERE of_table = TG_TABLE_NAME;
    RETURN NULL;
END
$$;

CREATE TRIGGER stamp_insert AFTER INSERT ON access_grant REFERENCING NEW TABLE AS changed EXECUTE FUNCTION stamp_grants();
CREATE TRIGGER stamp_update AFTER UPDATE ON access_grant REFERENCING NEW TABLE AS changed EXECUTE FUNCTION stamp_grants();
CREATE TRIGGER stamp_delete AFTER DELETE ON access_grant REFERENCING OLD TABLE AS changed EXECUTE FUNCTION stamp_grants();
CREATE TRIGGER stamp_truncate AFTER TRUNCATE ON access_grant EXECUTE FUNCTION drop_stamps();
CREATE TRIGGER stamp_insert AFTER INSERT ON document REFERENCING NEW TABLE AS changed EXECUTE FUNCTION stamp_documents();
CREATE TRIGGER stamp_update AFTER UPDATE ON document REFERENCING NEW TABLE AS changed EXECUTE FUNCTION stamp_documents();
CREATE TRIGGER stamp_delete AFTER DELETE ON document REFERENCING OLD TABLE AS changed EXECUTE FUNCTION stamp_documents();
CREATE TRIGGER stamp_truncate AFTER TRUNCATE ON document EXECUTE FUNCTION drop_stamps();

INSERT INTO stamp (of_table, shard) SELECT 'access_grant', 0 WHERE EXISTS (SELECT FROM access_grant);
INSERT INTO stamp (of_table, shard) SELECT DISTINCT 'document', id / 4096 FROM document;

CREATE INDEX ON access_grant (expires) WHERE expires IS NOT NULL;

-- Numbers only, for every document. A view reads with its owner's rights, so like the vectors and postings, this is
-- outside row-level security. A search narrows it to the scope's accesses before it uses it.
CREATE VIEW document_size AS SELECT id, access_id, passages, terms FROM document;

GRANT SELECT ON stamp, document_size TO refdesk_reader;
