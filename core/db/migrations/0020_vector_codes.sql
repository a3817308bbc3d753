-- Codes take the place of the HNSW indexes. Like those, they hold nothing that `embedding` does not.
DO $$
DECLARE
    name regclass;
BEGIN
    FOR name IN
        SELECT indexrelid FROM pg_index JOIN pg_class ON pg_class.oid = indexrelid
        WHERE indrelid = 'embedding'::regclass AND starts_with(relname, 'embedding_graph_')
    LOOP
        EXECUTE format('DROP INDEX %s', name);
    END LOOP;
END
$$;
DROP TABLE vector_index, corpus;

-- The codes of one model's vectors in one range of passage ids: see core/search/codes.py.
-- A row never changes, so a process can keep it by its version. Packing the range again replaces it.
CREATE TABLE vector_shard (
    version uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    number bigint NOT NULL,
    model text NOT NULL,
    packed bytea NOT NULL
);
ALTER TABLE vector_shard ALTER packed SET STORAGE EXTERNAL;

-- The passages whose vectors have changed since their range was packed. A search compares these exactly.
-- With no key, writers never wait for one another or for the packing.
CREATE TABLE changed_vector (
    passage_id bigint NOT NULL,
    -- NULL if the vector was deleted.
    document_id integer,
    since timestamptz NOT NULL DEFAULT now()
);
-- Removing a source, or changing its embedder, lists all of its vectors at once.
CREATE INDEX ON changed_vector (passage_id);
CREATE INDEX ON changed_vector (document_id) WHERE document_id IS NOT NULL;

CREATE FUNCTION note_changed_vector() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO changed_vector (passage_id, document_id) VALUES (coalesce(NEW.passage_id, OLD.passage_id), NEW.document_id);
    RETURN NULL;
END
$$;
CREATE TRIGGER note_change AFTER INSERT OR UPDATE OR DELETE ON embedding FOR EACH ROW EXECUTE FUNCTION note_changed_vector();

-- At most one row. The vectors up to this passage were there before the upgrade, and have yet to be packed.
-- Until the row is gone, every search is exact.
CREATE TABLE vector_backlog (
    up_to bigint NOT NULL
);
INSERT INTO vector_backlog SELECT passage_id FROM embedding ORDER BY passage_id DESC LIMIT 1;

GRANT SELECT ON vector_shard, changed_vector, vector_backlog TO refdesk_reader;
