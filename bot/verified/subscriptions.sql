-- name: subscribe
-- For a message such as "I want a person", it is the real question that the message follows.
WITH subscribed AS (
    INSERT INTO subscription (question_id, address, platform)
    SELECT meant.id, %(address)s, %(platform)s
    FROM question AS clicked
    JOIN question AS meant ON meant.id = coalesce(clicked.follows, clicked.id) AND meant.intent IS NULL
    JOIN audit ON message_id = meant.id AND audit.text <> ''
    WHERE clicked.id = %(id)s
    ON CONFLICT (question_id, address) DO UPDATE SET subscribed = now()
    RETURNING question_id
), dropped AS (
    DELETE FROM subscription
    WHERE address = %(address)s AND EXISTS (TABLE subscribed) AND question_id IN (
        SELECT question_id FROM subscription WHERE address = %(address)s AND question_id NOT IN (TABLE subscribed)
        ORDER BY subscribed DESC OFFSET %(limit)s - 1
    )
    RETURNING question_id
)
SELECT EXISTS (TABLE dropped) AS dropped FROM subscribed;

-- name: queue
-- A person has one message at a time, so that two replicas never tell them the same. Its key names only them,
-- and a finished one is taken up again. Those for whom an answer was written come first.
WITH due AS (
    SELECT address FROM subscription, verified_vectors_version AS latest
    WHERE platform = %(platform)s AND NOT EXISTS (TABLE pause)
      AND (subscription.version IS DISTINCT FROM latest.version OR checked < now() - interval '1 day')
    GROUP BY address
    HAVING NOT EXISTS (
        SELECT FROM message WHERE platform = %(platform)s AND key = 'answered:' || address AND finished IS NULL
    )
    ORDER BY bool_or(EXISTS (
        SELECT FROM audit JOIN answered_gap ON entry_id = audit.id WHERE message_id = question_id
    )) DESC, min(checked), address
    LIMIT %(limit)s
), queued AS (
    INSERT INTO message (platform, key, kind, sender, conversation, place, text)
    SELECT %(platform)s, 'answered:' || address, 'answered', address, '', '{}', '' FROM due ORDER BY address
    ON CONFLICT (platform, key) DO UPDATE
    SET finished = NULL, replied = false, attempts = 0, claimed_until = '-infinity', received = now()
    WHERE message.finished IS NOT NULL
    RETURNING sender
)
UPDATE subscription SET checked = now(), version = (SELECT version FROM verified_vectors_version)
WHERE platform = %(platform)s AND address IN (TABLE queued);

-- name: open
SELECT question_id, audit.text, audit.time AS asked,
       shown || CASE WHEN person = address THEN shown_privately END AS shown,
       ARRAY(SELECT reference FROM answered_gap JOIN verified_answer ON verified_answer.id = answer_id
             WHERE entry_id = audit.id) AS written_for_it
FROM subscription JOIN audit ON message_id = question_id
WHERE platform = %(platform)s AND address = %(address)s AND audit.text <> ''
ORDER BY question_id;

-- name: close
-- A person has answered, so the report counts the question for people if its own asker was told.
WITH closed AS (
    DELETE FROM subscription WHERE (question_id, address) = (%(id)s, %(address)s)
), answered AS (
    INSERT INTO answered_gap (entry_id, answer_id)
    SELECT audit.id, verified_answer.id FROM audit, verified_answer
    WHERE message_id = %(id)s AND verified_answer.id = %(answer)s
    ON CONFLICT DO NOTHING
)
UPDATE audit SET settled_by_person = true WHERE message_id = %(id)s AND person = %(address)s;
