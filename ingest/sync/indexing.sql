-- name: claim
UPDATE item SET attempts = attempts + 1, claimed_until = now() + %(claim)s
WHERE id = (
    SELECT id FROM item
    WHERE source = %(source)s AND state = 'pending' AND claimed_until < now()
    ORDER BY {order} LIMIT 1 FOR UPDATE SKIP LOCKED
)
RETURNING id, source, key, fingerprint, title, attempts, (SELECT body FROM staged WHERE item_id = item.id) AS staged;

-- name: renew
UPDATE item SET claimed_until = now() + %(claim)s WHERE id = %(id)s AND attempts = %(attempts)s;

-- name: fail_run
-- The source cannot be reached. Its pending items are set aside for the next run, by a claim that never ends.
-- This run still embeds what it has stored, and then counts as failed.
WITH set_aside AS (
    UPDATE item SET attempts = 0, claimed_until = 'infinity'
    WHERE source = %(source)s AND state = 'pending' AND (claimed_until < now() OR id = ANY(%(ids)s::integer[]))
)
UPDATE run SET error = %(error)s, discreet = true WHERE source = %(source)s AND state = 'indexing';

-- name: settle
-- Returns no row if a newer listing has changed the item, or another task has finished it.
WITH settled AS (
    UPDATE item SET state = %(state)s, reason = %(reason)s, lasting = %(permanent)s, read_by_version = %(passages_version)s
    WHERE id = %(id)s AND state = 'pending' AND fingerprint = %(fingerprint)s
    RETURNING id
), unstaged AS (
    DELETE FROM staged WHERE item_id IN (SELECT id FROM settled)
)
SELECT id FROM settled;

-- name: put_document
-- The access comes from the item as it is now, not as it was when the task began.
-- The source's write lock is held, so a document's revisions are committed in their order.
INSERT INTO document
    (id, access_id, source, key, fingerprint, title, url, modified, passages, terms, digest, language, notes,
     passages_version, terms_version, revision)
SELECT id, access_id, source, key, fingerprint, %(title)s, url, modified, %(passages)s, %(terms)s,
       %(digest)s, %(language)s, %(notes)s, %(passages_version)s, %(terms_version)s, nextval('revision')
FROM item WHERE id = %(id)s
ON CONFLICT (id) DO UPDATE
SET access_id = excluded.access_id, fingerprint = excluded.fingerprint, title = excluded.title, url = excluded.url,
    modified = excluded.modified, passages = excluded.passages, terms = excluded.terms,
    digest = excluded.digest, language = excluded.language, notes = excluded.notes,
    passages_version = excluded.passages_version, terms_version = excluded.terms_version, revision = excluded.revision
RETURNING revision, EXISTS (SELECT FROM document AS before WHERE before.id = %(id)s) AS was_there;

-- name: drop_passages
WITH undefined AS (DELETE FROM abbreviation WHERE document_id = %(id)s)
DELETE FROM passage WHERE document_id = %(id)s AND digest <> ALL(%(digests)s::bytea[]);

-- name: put_passages
-- Passages that were there keep their row, and with it their vector. Returns all of the document's passages.
WITH given AS (
    SELECT * FROM unnest(
        %(digests)s::bytea[], %(sections)s::text[], %(texts)s::text[], %(locations)s::text[], %(contexts)s::text[],
        %(structures)s::text[], %(first_blocks)s::integer[], %(last_blocks)s::integer[]
    ) WITH ORDINALITY AS given (digest, section, text, location, context, structure, first_block, last_block, position)
), moved AS (
    UPDATE passage SET position = given.position, location = given.location, structure = given.structure,
                       first_block = given.first_block, last_block = given.last_block
    FROM given
    WHERE document_id = %(id)s AND passage.digest = given.digest
      AND (passage.position, passage.location, passage.structure) <> (given.position, given.location, given.structure)
), added AS (
    INSERT INTO passage (document_id, position, digest, section, text, location, context, structure, first_block, last_block)
    SELECT %(id)s, position, digest, section, text, location, context, structure, first_block, last_block
    FROM given ORDER BY position
    ON CONFLICT (document_id, digest) DO NOTHING
    RETURNING id, digest
), queued AS (
    INSERT INTO unembedded (passage_id, source) SELECT id, %(source)s FROM added
)
SELECT id, digest FROM passage WHERE document_id = %(id)s
UNION ALL
SELECT id, digest FROM added;

-- name: copy_abbreviations
COPY abbreviation (document_id, short, meaning, short_term, meaning_term) FROM STDIN;

-- name: hide_failed
-- Also takes the item off its run's counts: it is reported as failed instead.
-- Unchanged text that was only being rebuilt for a new version goes on answering, unless the failure is permanent.
WITH hidden AS (
    UPDATE document SET access_id = %(access_id)s, fingerprint = 'failed'
    WHERE id = %(id)s AND (
        %(permanent)s OR fingerprint <> %(fingerprint)s
        OR (passages_version, terms_version) = (%(passages_version)s, %(terms_version)s)
    )
)
UPDATE run
SET added = added - (counted_as = 'added')::integer,
    updated = updated - (counted_as = 'updated')::integer,
    unchanged = unchanged - (counted_as = 'unchanged')::integer
FROM item
WHERE item.id = %(id)s AND run.id = item.run_id;
