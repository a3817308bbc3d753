-- name: settle
-- Leaves out an item that a newer listing has changed, or that another task has finished.
WITH settled AS (
    UPDATE item
    SET state = CASE WHEN given.reason IS NULL THEN 'stored' ELSE 'failed' END, reason = given.reason,
        lasting = permanent, read_by_version = %(passages_version)s
    FROM unnest(%(id)s::integer[], %(fingerprint)s::text[], %(reason)s::text[], %(permanent)s::boolean[])
        AS given (id, fingerprint, reason, permanent)
    WHERE item.id = ANY(%(id)s::integer[]) AND item.id = given.id AND item.fingerprint = given.fingerprint
      AND state = 'pending'
    RETURNING item.id, item.fingerprint
), unstaged AS (
    DELETE FROM staged WHERE item_id = ANY(ARRAY(SELECT id FROM settled))
)
SELECT id, fingerprint FROM settled;

-- name: put_documents
-- The access comes from the item as it is now, not as it was when the task began.
-- The source's write lock is held, so a document's revisions are committed in their order.
WITH given AS (
    SELECT * FROM unnest(
        %(id)s::integer[], %(title)s::text[], %(passages)s::integer[], %(terms)s::integer[], %(digest)s::bytea[],
        %(language)s::text[], %(notes)s::jsonb[], %(has_context)s::boolean[]
    ) AS given (id, title, passages, terms, digest, language, notes, has_context)
), undefined AS (
    DELETE FROM abbreviation WHERE document_id = ANY(%(id)s::integer[])
), unused AS (
    DELETE FROM context_line WHERE item_id = ANY(ARRAY(SELECT id FROM given WHERE NOT has_context))
)
INSERT INTO document
    (id, access_id, source, key, fingerprint, title, url, modified, passages, terms, digest, language, notes,
     passages_version, terms_version, revision)
SELECT id, access_id, source, key, fingerprint, given.title, url, modified, passages, terms, digest, language,
       ARRAY(SELECT jsonb_array_elements_text(notes)), %(passages_version)s, %(terms_version)s, nextval('revision')
FROM given JOIN item USING (id)
WHERE item.id = ANY(%(id)s::integer[])
ON CONFLICT (id) DO UPDATE
SET access_id = excluded.access_id, fingerprint = excluded.fingerprint, title = excluded.title, url = excluded.url,
    modified = excluded.modified, passages = excluded.passages, terms = excluded.terms,
    digest = excluded.digest, language = excluded.language, notes = excluded.notes,
    passages_version = excluded.passages_version, terms_version = excluded.terms_version, revision = excluded.revision
RETURNING id, revision;

-- name: put_passages
-- Passages that were there keep their row, and with it their vector. Returns all of the documents' passages.
-- A full join is always hashed or merged, so a wrong estimate cannot make it compare every pair.
WITH paired AS (
    SELECT old.id, document_id, digest, given.position, section, text, location, context, structure, first_block, last_block
    FROM unnest(
        %(document_id)b::integer[], %(position)b::integer[], %(digest)b::bytea[], %(section)b::text[], %(text)b::text[],
        %(location)b::text[], %(context)b::text[], %(structure)b::text[], %(first_block)b::integer[], %(last_block)b::integer[]
    ) AS given (document_id, position, digest, section, text, location, context, structure, first_block, last_block)
    FULL JOIN (SELECT id, document_id, digest FROM passage WHERE document_id = ANY(%(ids)s::integer[])) AS old
        USING (document_id, digest)
), dropped AS (
    DELETE FROM passage WHERE id = ANY(ARRAY(SELECT id FROM paired WHERE position IS NULL))
), moved AS (
    UPDATE passage SET position = paired.position, location = paired.location, structure = paired.structure,
                       first_block = paired.first_block, last_block = paired.last_block
    FROM paired
    WHERE passage.id = paired.id AND paired.position IS NOT NULL
      AND (passage.position, passage.location, passage.structure) <> (paired.position, paired.location, paired.structure)
), added AS (
    INSERT INTO passage (document_id, position, digest, section, text, location, context, structure, first_block, last_block)
    SELECT document_id, position, digest, section, text, location, context, structure, first_block, last_block
    FROM paired WHERE id IS NULL ORDER BY document_id, position
    RETURNING id, document_id, digest
), queued AS (
    INSERT INTO unembedded (passage_id, source) SELECT id, %(source)s FROM added
)
SELECT id, document_id, digest FROM paired WHERE id IS NOT NULL AND position IS NOT NULL
UNION ALL
SELECT id, document_id, digest FROM added;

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
