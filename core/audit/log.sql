-- name: record
INSERT INTO audit (
    message_id, action, outcome, via, account, actor, person, conversation, place, audience, text,
    named, retrieved, shown
) VALUES (
    %(message_id)s, %(action)s, %(outcome)s, %(via)s, %(account)s, %(actor)s, %(person)s, %(conversation)s, %(place)s,
    string_to_array(%(audience)s, E'\n'), %(text)s,
    references_to(%(named)s), references_to(%(retrieved)s), references_to(%(shown)s)
)
-- An attempt that crashed may have shown its documents all the same.
ON CONFLICT (message_id) DO UPDATE
SET action = excluded.action, outcome = excluded.outcome, actor = excluded.actor, person = excluded.person,
    place = coalesce(excluded.place, audit.place), text = excluded.text,
    audience = audit.audience || ARRAY(SELECT unnest(excluded.audience) EXCEPT SELECT unnest(audit.audience)),
    named = audit.named || ARRAY(SELECT unnest(excluded.named) EXCEPT SELECT unnest(audit.named)),
    retrieved = audit.retrieved || ARRAY(SELECT unnest(excluded.retrieved) EXCEPT SELECT unnest(audit.retrieved)),
    shown = audit.shown || ARRAY(SELECT unnest(excluded.shown) EXCEPT SELECT unnest(audit.shown))
RETURNING id;

-- name: add_private
UPDATE audit
SET outcome = CASE WHEN %(answered)s THEN %(outcome)s ELSE outcome END, text = %(text)s,
    retrieved = retrieved || ARRAY(SELECT new FROM unnest(references_to(%(retrieved)s)) AS new WHERE new <> ALL(retrieved)),
    shown_privately = shown_privately
        || ARRAY(SELECT new FROM unnest(references_to(%(shown)s)) AS new WHERE new <> ALL(shown_privately))
WHERE id = %(id)s;

-- name: add_usage
-- A question that is taken up again adds to the calls of the earlier attempt.
INSERT INTO audit_usage AS used (audit_id, private, calls, input_tokens, output_tokens, cached_tokens)
SELECT id, %(private)s, %(calls)s, %(input_tokens)s, %(output_tokens)s, %(cached_tokens)s FROM audit WHERE id = %(id)s
ON CONFLICT (audit_id, private) DO UPDATE
SET calls = used.calls + excluded.calls, input_tokens = used.input_tokens + excluded.input_tokens,
    output_tokens = used.output_tokens + excluded.output_tokens, cached_tokens = used.cached_tokens + excluded.cached_tokens;

-- name: usage_of
SELECT audit_id, private, calls, input_tokens, output_tokens, cached_tokens FROM audit_usage
WHERE audit_id = ANY(%(ids)s::bigint[]);

-- name: set_outcome
UPDATE audit SET outcome = %(outcome)s WHERE id = %(id)s;

-- name: settle_by_person
UPDATE audit SET settled_by_person = true WHERE (message_id = %(message_id)s OR id = %(id)s) AND action = 'ask';

-- name: latest_question
SELECT id FROM audit WHERE (action, via, account, text) = ('ask', %(via)s, %(account)s, %(text)s) ORDER BY id DESC LIMIT 1;

-- name: of_message
SELECT id FROM audit WHERE message_id = %(message_id)s;

-- name: expire
WITH questions AS (
    DELETE FROM question WHERE id IN (SELECT id FROM question WHERE asked < now() - %(retention)s FOR UPDATE SKIP LOCKED)
)
DELETE FROM audit WHERE id IN (SELECT id FROM audit WHERE time < now() - %(retention)s FOR UPDATE SKIP LOCKED);

-- name: expire_messages
-- A message outlives the longest redelivery, which is Slack's one day. A question's text is kept for follow-ups.
WITH messages AS (
    DELETE FROM message WHERE id IN (
        SELECT id FROM message WHERE finished < now() - interval '2 days' FOR UPDATE SKIP LOCKED
    )
), admitted AS (
    DELETE FROM admitted_question WHERE id IN (
        SELECT id FROM admitted_question WHERE received < now() - interval '3 hours' FOR UPDATE SKIP LOCKED
    )
), taken AS (
    DELETE FROM taken_document WHERE id IN (
        SELECT id FROM taken_document WHERE taken < now() - interval '1 hour' FOR UPDATE SKIP LOCKED
    )
)
UPDATE question SET text = NULL, thread = NULL WHERE id IN (
    SELECT id FROM question WHERE text IS NOT NULL AND sent_in IS NULL AND asked < now() - interval '7 days'
    FOR UPDATE SKIP LOCKED
);

-- name: expire_offers
-- A sealed reply lasts as long as its question's text usually does.
WITH gaps AS (
    DELETE FROM gap WHERE token IN (SELECT token FROM gap WHERE offered < now() - interval '30 days' FOR UPDATE SKIP LOCKED)
), subscriptions AS (
    DELETE FROM subscription WHERE (question_id, address) IN (
        SELECT question_id, address FROM subscription WHERE subscribed < now() - interval '90 days' FOR UPDATE SKIP LOCKED
    )
)
UPDATE reply SET sealed = NULL WHERE (question_id, private) IN (
    SELECT question_id, private FROM reply JOIN question ON id = question_id
    WHERE sealed IS NOT NULL AND asked < now() - interval '7 days'
    FOR UPDATE OF reply SKIP LOCKED
);

-- name: expire_hand_offs
DELETE FROM hand_off WHERE id IN (
    SELECT id FROM hand_off
    WHERE coalesce(sent + least(%(retention)s, interval '30 days'), drafted + interval '1 day') < now()
    FOR UPDATE SKIP LOCKED
);

-- name: read
SELECT * FROM audit
WHERE id > %(after)s AND time >= coalesce(%(since)s::timestamptz, '-infinity')
  AND time < coalesce(%(until)s::timestamptz, 'infinity')
  AND (%(addresses)s::text[] IS NULL OR audience || ARRAY[actor, person] && %(addresses)s::text[])
  AND (%(references)s::text[] IS NULL OR named || retrieved || shown || shown_privately && %(references)s::text[])
ORDER BY id
LIMIT %(limit)s;

-- name: references
-- To the stored documents, and to one that only the log still knows, by SOURCE:ID or by its reference.
SELECT references_to(%(stored)s) || ARRAY(
    SELECT reference FROM unnest(ARRAY[reference_to(%(name)s), %(name)s::text]) AS reference
    WHERE cardinality(%(stored)s::text[]) = 0
      AND EXISTS (SELECT FROM audit WHERE reference = ANY(named || retrieved || shown || shown_privately))
) AS found;

-- name: referenced
SELECT reference, item.source, item.key AS id, coalesce(document.title, item.title) AS title
FROM item LEFT JOIN document USING (id)
WHERE reference = ANY(%(references)s::text[]) AND item.access_id = ANY(%(accesses)s::integer[]);

-- name: erase
-- Chat accounts lead on to what was stored without an address: a thread's context, and votes.
WITH accounts AS (
    SELECT DISTINCT via, account FROM audit WHERE actor = ANY(%(addresses)s::text[])
), entries AS (
    DELETE FROM audit
    WHERE action IN ('ask', 'search', 'fetch', 'feedback', 'ask an expert', 'hand off')
      AND (person = ANY(%(addresses)s::text[]) OR (via, account) IN (TABLE accounts))
    RETURNING action
), hand_offs AS (
    DELETE FROM hand_off WHERE asker = ANY(%(addresses)s::text[])
), replies AS (
    -- The row keeps its hand-off from counting as unanswered.
    UPDATE hand_off_reply SET expert = 'a former colleague', text = NULL, digest = uuid_send(gen_random_uuid())
    WHERE expert = ANY(%(addresses)s::text[])
), questions AS (
    DELETE FROM question WHERE (platform, asker) IN (TABLE accounts)
), votes AS (
    DELETE FROM vote USING question WHERE question.id = question_id AND (platform, voter) IN (TABLE accounts)
), subscriptions AS (
    DELETE FROM subscription WHERE address = ANY(%(addresses)s::text[])
), answers AS (
    UPDATE verified_answer SET author = NULL, review_asked_for = NULL WHERE author = ANY(%(addresses)s::text[])
    RETURNING id
), tokens AS (
    DELETE FROM token WHERE person = ANY(%(addresses)s::text[])
), taken AS (
    DELETE FROM taken_document WHERE person = ANY(%(addresses)s::text[])
), admitted AS (
    DELETE FROM admitted_question WHERE sender = ANY(%(addresses)s::text[])
), contacts AS (
    DELETE FROM chat_account WHERE address = ANY(%(addresses)s::text[])
), profiles AS (
    DELETE FROM slack_profile
    WHERE lower(split_part(account, ' ', 2)) = ANY(%(addresses)s::text[]) OR ('slack', id) IN (TABLE accounts)
), rosters AS (
    -- A roster without one of its members would be wrong, so all of it goes. The next question lists it again.
    DELETE FROM roster
    WHERE EXISTS (SELECT FROM unnest(%(addresses)s::text[]) AS address WHERE strpos(members, address) > 0)
       OR EXISTS (SELECT FROM accounts WHERE via = platform AND strpos(members, account) > 0)
       OR EXISTS (
           SELECT FROM slack_profile
           WHERE lower(split_part(account, ' ', 2)) = ANY(%(addresses)s::text[]) AND strpos(members, id) > 0
       )
)
SELECT count(*) AS questions, (SELECT count(*) FROM answers) AS answers FROM entries
WHERE action NOT IN ('ask an expert', 'hand off');
