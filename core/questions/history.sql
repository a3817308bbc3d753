-- name: record
INSERT INTO question (id, platform, asker, conversation, text, audience, score, sources, passages, intent, follows)
VALUES (%(id)s, %(via)s, %(sender)s, %(conversation)s, %(text)s, %(audience)s, %(score)s,
        references_to(%(sources)s), %(passages)s::bigint[], %(intent)s, %(follows)s)
ON CONFLICT (id) DO UPDATE
SET text = excluded.text, audience = excluded.audience, score = excluded.score, sources = excluded.sources,
    passages = excluded.passages, intent = excluded.intent, follows = excluded.follows;

-- name: record_reply
-- The question is missing only if it has just been erased.
INSERT INTO reply (question_id, private, documents, quoted, sealed)
SELECT id, %(private)s, %(documents)s::text[], %(quoted)s, %(sealed)s FROM question WHERE id = %(id)s
ON CONFLICT (question_id, private) DO UPDATE
SET documents = excluded.documents, quoted = excluded.quoted, sealed = excluded.sealed;

-- name: earlier
-- A thread may hang under a question that was not in one. Outside threads, a pause ends the subject.
-- Private replies arrive among the asker's direct messages, so there they count whichever channel they came from.
-- So do the answers to their clicks and shortcuts, which have no conversation, or one that ends in the asker's id.
-- A private reply is read only for its own asker, and only if `alone` says that nobody else will see the result.
WITH asked AS (
    SELECT * FROM question
    WHERE (id = %(root)s OR (platform, conversation) = (%(via)s, %(key)s)) AND audience = %(audience)s
    UNION
    SELECT question.* FROM question JOIN reply ON reply.question_id = question.id AND reply.private
    WHERE %(direct)s AND (platform, asker) = (%(via)s, %(sender)s) AND text IS NOT NULL
      AND (id = %(root)s OR (NOT %(threaded)s AND asked > now() - interval '15 minutes'))
    UNION
    SELECT * FROM question
    WHERE %(direct)s AND NOT %(threaded)s AND (platform, asker, audience) = (%(via)s, %(sender)s, %(audience)s)
      AND text IS NOT NULL AND asked > now() - interval '15 minutes'
      AND (conversation = '' OR right(conversation, length(asker) + 1) = '|' || asker)
)
SELECT id, text, intent, follows, reply.documents, reply.quoted, reply.private,
       reply.private OR sources <> '{}' AS answered
FROM asked
LEFT JOIN LATERAL (
    SELECT * FROM reply
    WHERE question_id = asked.id AND (NOT private OR (%(alone)s AND asker = %(sender)s))
    ORDER BY private DESC LIMIT 1
) AS reply ON true
WHERE id < %(id)s AND text IS NOT NULL AND (%(threaded)s OR asked.asked > now() - interval '15 minutes')
ORDER BY id DESC
LIMIT %(limit)s;

-- name: leading_to
-- One reply, the real question that it follows, and the replies between them. A private reply is read only for its asker.
SELECT question.id, question.text, question.intent, question.follows, reply.documents, reply.quoted, reply.private,
       reply.private OR question.sources <> '{}' AS answered
FROM question AS clicked
JOIN question ON question.id IN (clicked.id, clicked.follows) OR (
    (question.platform, question.conversation, question.audience, question.follows)
        = (clicked.platform, clicked.conversation, clicked.audience, clicked.follows)
    AND question.id < clicked.id
)
JOIN LATERAL (
    SELECT * FROM reply
    WHERE question_id = question.id
      AND (NOT private OR (question.asker = %(sender)s AND (%(private)s OR question.id <> clicked.id)))
    ORDER BY private DESC LIMIT 1
) AS reply ON true
WHERE clicked.id = %(last)s AND clicked.platform = %(via)s AND question.text IS NOT NULL
ORDER BY question.id DESC
LIMIT %(limit)s;

-- name: score
SELECT score FROM question WHERE id = %(id)s;

-- name: vote_down
INSERT INTO vote (question_id, private, voter, helpful) SELECT id, %(private)s, %(voter)s, false FROM question
WHERE id = %(id)s
ON CONFLICT (question_id, private, voter) DO UPDATE SET helpful = false, voted = now();
