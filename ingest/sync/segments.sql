-- name: insert
INSERT INTO segment (size, documents, revisions, passages, owners, lengths, terms, bounds, postings)
VALUES (%(size)s, %(documents)b, %(revisions)b, %(passages)b, %(owners)b, %(lengths)b, %(terms)b, %(bounds)b, %(postings)b);

-- name: lock
-- Only maintenance changes or deletes a segment, and one worker at a time does it.
SELECT pg_try_advisory_xact_lock(hashtext('refdesk.upkeep'), hashtext('segments')) AS taken;

-- name: state
SELECT ARRAY(SELECT ARRAY[size, id] FROM segment WHERE size < %(full)s ORDER BY size, id) AS small,
       (SELECT min(id) FROM segment WHERE checked < coalesce(%(since)s, now() - %(every)s)) AS unchecked,
       (SELECT complete FROM posting_conversion WHERE next_try < coalesce(%(since)s, now())) AS converted,
       now() AS now;

-- name: take
DELETE FROM segment WHERE id = ANY(%(ids)s::bigint[])
RETURNING id, documents, revisions, passages, owners, lengths, terms, bounds, postings;

-- name: check
UPDATE segment SET checked = now() WHERE id = %(id)s
RETURNING documents, revisions, written < now() - %(age)s AS is_old;

-- name: revisions
SELECT id, revision FROM document WHERE id = ANY((SELECT %(ids)s::integer[])::integer[]);

-- name: vacuum
VACUUM (SKIP_LOCKED) segment;

-- name: to_convert
-- The next documents that have not been stored again since the upgrade, up to about so many passages.
SELECT id FROM (
    SELECT id, sum(passages + 1) OVER (ORDER BY id) - passages - 1 AS earlier
    FROM document WHERE id > (SELECT last_document FROM posting_conversion) AND revision = 0
    ORDER BY id LIMIT %(passages)s
) AS next
WHERE earlier < %(passages)s
ORDER BY id;

-- name: plain_postings
SELECT (
    SELECT string_agg(int8send(term) || int8send(passage_id) || int8send(document_id * 4294967296 + frequency * 65536 + length), '')
    FROM posting WHERE document_id = asked.id
) AS postings
FROM unnest(%(ids)s::integer[]) AS asked (id);

-- name: record_conversion
UPDATE posting_conversion SET last_document = %(id)s;

-- name: complete_conversion
UPDATE posting_conversion SET complete = true;

-- name: has_older_snapshot
-- TRUNCATE empties a table even for older snapshots, in which a search may still need it.
SELECT EXISTS (
    SELECT FROM pg_stat_activity, posting_conversion
    WHERE datname = current_database() AND pid <> pg_backend_pid() AND age(backend_xmin) >= age(posting_conversion.xmin)
) AS found;

-- name: empty_posting
-- With NOWAIT nothing queues behind this, even while a backup reads the table.
LOCK posting NOWAIT;
TRUNCATE posting;
DELETE FROM common_term;
DELETE FROM posting_conversion;

-- name: put_off_emptying
UPDATE posting_conversion SET next_try = now() + interval '10 seconds';
