-- The keyword index as segments: see core/search/segment.py, which also describes the arrays.
-- No key ties a segment to its documents, so removing a document never waits for a merge.
CREATE SEQUENCE revision;

CREATE TABLE segment (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    -- Processes keep headers under this key. An id may come again after a restore.
    key uuid NOT NULL DEFAULT gen_random_uuid(),
    -- The number of its passages and documents.
    size integer NOT NULL,
    written timestamptz NOT NULL DEFAULT now(),
    -- When it was last searched for documents that have been replaced or removed.
    checked timestamptz NOT NULL DEFAULT now(),
    documents bytea STORAGE EXTERNAL NOT NULL,
    revisions bytea STORAGE EXTERNAL NOT NULL,
    passages bytea STORAGE EXTERNAL NOT NULL,
    owners bytea STORAGE EXTERNAL NOT NULL,
    lengths bytea STORAGE EXTERNAL NOT NULL,
    terms bytea STORAGE EXTERNAL NOT NULL,
    bounds bytea STORAGE EXTERNAL NOT NULL,
    postings bytea STORAGE EXTERNAL NOT NULL
) WITH (toast.autovacuum_vacuum_scale_factor = 0.02);

-- The revision of the document's postings. It is 0 for those that were rows of `posting`.
ALTER TABLE document ADD revision bigint NOT NULL DEFAULT 0;

-- Nothing is written to `posting` any more. Workers convert it to segments, in the order of the documents, and then
-- empty it. Until then this table has one row, and searches also read the postings after `last_document`.
-- `common_term` goes on telling which terms have too many of those to read, and is emptied with `posting`.
CREATE TABLE posting_conversion (
    -- How many there were at the upgrade.
    passages bigint NOT NULL DEFAULT 0,
    last_document integer NOT NULL DEFAULT 0,
    complete boolean NOT NULL DEFAULT false,
    next_try timestamptz NOT NULL DEFAULT '-infinity'
);
INSERT INTO posting_conversion SELECT (SELECT sum(passages) FROM document) WHERE EXISTS (SELECT FROM posting);
ALTER TABLE posting DROP CONSTRAINT posting_document_id_fkey;

GRANT SELECT ON segment, posting_conversion TO refdesk_reader;
