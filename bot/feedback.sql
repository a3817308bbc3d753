-- name: remember_posts
INSERT INTO post (key, question_id, private) SELECT unnest(%(keys)s::text[]), %(id)s, %(private)s ON CONFLICT DO NOTHING;

-- name: remember_place
UPDATE question SET thread = message.place FROM message WHERE question.id = %(id)s AND message.id = %(id)s;

-- name: question
-- By the reference on a button, or by the key of the post that was voted on.
-- What is sent in for a message such as "that's wrong" is the real question that it follows, if it is the same asker's.
SELECT question.id, question.asker, question.conversation, question.thread, about.private,
       sent.id AS to_send, sent.text, sent.sent_in, sent.intent IS NOT NULL AS is_intent
FROM (
    SELECT %(id)s::bigint AS id, %(private)s::boolean AS private
    UNION ALL SELECT question_id, private FROM post WHERE key = %(key)s
) AS about
JOIN question USING (id)
LEFT JOIN question AS followed
    ON followed.id = question.follows AND followed.asker = question.asker AND followed.text IS NOT NULL
JOIN question AS sent ON sent.id = coalesce(followed.id, question.id)
WHERE question.platform = %(platform)s;

-- name: vote
INSERT INTO vote (question_id, private, voter, helpful, comment)
VALUES (%(id)s, %(private)s, %(voter)s, %(helpful)s, %(comment)s)
ON CONFLICT (question_id, private, voter) DO UPDATE
SET helpful = excluded.helpful, voted = now(),
    comment = coalesce(excluded.comment, CASE WHEN vote.helpful = excluded.helpful THEN vote.comment END);

-- name: comment
UPDATE vote SET comment = %(comment)s WHERE (question_id, private, voter) = (%(id)s, %(private)s, %(voter)s)
RETURNING voter;

-- name: comments
SELECT comment FROM vote WHERE question_id = %(id)s AND voter = %(voter)s AND comment IS NOT NULL ORDER BY voted;

-- name: send_in
UPDATE question SET sent_in = now() WHERE id = %(id)s AND sent_in IS NULL RETURNING id;
