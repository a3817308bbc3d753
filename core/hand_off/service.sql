-- name: draft
INSERT INTO hand_off (
    platform, question_id, entry_id, asker, account, route, people, channel, channel_name, thread, thread_readers
) VALUES (
    %(platform)s, %(question_id)s, %(entry_id)s, %(asker)s, %(account)s, %(route)s, %(people)s, %(channel)s,
    %(channel_name)s, %(thread)s, %(thread_readers)s
)
RETURNING id;

-- name: read
-- One hand-off, or all that are for any of some people.
SELECT *, ARRAY(
    SELECT expert FROM hand_off_reply
    WHERE hand_off_id = hand_off.id AND ('delivered' = ANY(done) OR hand_off_reply.text IS NOT NULL)
    GROUP BY expert ORDER BY min(hand_off_reply.id)
) AS replied
FROM hand_off
WHERE platform = %(platform)s AND (id = %(id)s OR people && %(people)s::text[])
ORDER BY id;

-- name: lock_asker
-- One asker's hand-offs change one at a time, so that a burst of clicks passes no limit and sends nothing twice.
SELECT pg_advisory_xact_lock(hashtext('refdesk.hand_off'), hashtext(%(asker)s));

-- name: sending
SELECT question_id, sent, sent_by FROM hand_off WHERE id = %(id)s FOR UPDATE;

-- name: sent_before
SELECT coalesce(bool_or(question_id = %(question_id)s), false) AS is_sent,
       count(*) FILTER (WHERE sent > now() - interval '24 hours') AS today
FROM hand_off WHERE platform = %(platform)s AND asker = %(asker)s AND sent IS NOT NULL;

-- name: send
UPDATE hand_off SET text = %(text)s, sent = now(), sent_by = %(by)s, is_thread_allowed = %(thread)s WHERE id = %(id)s;

-- name: reached
UPDATE hand_off SET reached = reached || %(people)s::text[], channel_thread = %(thread)s WHERE id = %(id)s;

-- name: take_back
UPDATE hand_off SET text = NULL, sent = NULL, sent_by = NULL WHERE id = %(id)s AND sent_by = %(by)s AND reached = '{}'
RETURNING asker;

-- name: same_reply
SELECT EXISTS (
    SELECT FROM message WHERE message.id = sent_by AND finished IS NULL AND message.id <> %(by)s
) AS is_under_way
FROM hand_off_reply WHERE (hand_off_id, expert, digest) = (%(id)s, %(expert)s, sha256(convert_to(%(text)s, 'UTF8')));

-- name: resume_reply
UPDATE hand_off_reply SET sent_by = %(by)s
WHERE (hand_off_id, expert, digest) = (%(id)s, %(expert)s, sha256(convert_to(%(text)s, 'UTF8')))
RETURNING id, done;

-- name: reply
INSERT INTO hand_off_reply (hand_off_id, expert, digest, text, sent_by)
SELECT %(id)s, %(expert)s, sha256(convert_to(%(text)s, 'UTF8')), CASE WHEN %(by)s::bigint IS NULL THEN %(text)s END, %(by)s
WHERE %(most)s > (SELECT count(*) FROM hand_off_reply WHERE (hand_off_id, expert) = (%(id)s, %(expert)s))
RETURNING id, done;

-- name: done
UPDATE hand_off_reply
SET done = done || %(step)s::text, text = CASE WHEN %(step)s::text <> 'delivered' THEN text END
WHERE id = %(id)s;

-- name: pass
UPDATE hand_off SET passed = ARRAY(SELECT DISTINCT unnest(passed || %(people)s::text[])) WHERE id = %(id)s;

-- name: stored_replies
SELECT reply.id, hand_off_id, expert, reply.text
FROM hand_off_reply AS reply JOIN hand_off ON hand_off.id = hand_off_id
WHERE platform = %(platform)s AND asker = %(asker)s AND reply.text IS NOT NULL
ORDER BY reply.id;
