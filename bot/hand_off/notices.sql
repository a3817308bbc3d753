-- name: queue
-- A hand-off gets each notice at most once, in this order, whichever replicas look at it:
--   reminder    for the experts who have not passed, after the wait
--   unanswered  for the asker, after the same wait again, or as soon as every expert has passed
--   answered    for the experts who have neither replied nor passed, once the asker has a reply
WITH due AS (
    SELECT id, waiting, CASE
        WHEN cardinality(replied) > 0 THEN 'answered'
        WHEN waiting = '{}' OR (notice = 'reminder' AND noticed < now() - %(wait)s) THEN 'unanswered'
        WHEN notice IS NULL AND sent < now() - %(wait)s THEN 'reminder'
    END AS next
    FROM hand_off,
    LATERAL (SELECT ARRAY(
        SELECT expert FROM hand_off_reply WHERE hand_off_id = hand_off.id AND 'delivered' = ANY(done)
    ) AS replied) AS replies,
    LATERAL (SELECT ARRAY(SELECT unnest(reached) EXCEPT SELECT unnest(passed || replied)) AS waiting) AS experts
    WHERE platform = %(platform)s AND sent IS NOT NULL AND notice IS DISTINCT FROM 'answered'
      AND NOT EXISTS (SELECT FROM message WHERE message.id = sent_by AND finished IS NULL)
), changed AS (
    -- A replica that has to wait for the row sees the other's notice, and leaves it.
    UPDATE hand_off SET notice = next, noticed = now() FROM due
    WHERE hand_off.id = due.id
      AND array_position(ARRAY[NULL, 'reminder', 'unanswered', 'answered'], next)
        > array_position(ARRAY[NULL, 'reminder', 'unanswered', 'answered'], notice)
    RETURNING hand_off.id, notice, CASE
        WHEN notice = 'unanswered' THEN ARRAY[asker] WHEN channel IS NOT NULL THEN ARRAY[channel] ELSE waiting
    END AS recipients
)
INSERT INTO message (platform, key, kind, sender, conversation, place, text, fields)
SELECT %(platform)s, concat_ws(':', 'hand-off', id, notice, recipient), 'hand_off_notice', recipient, '', '{}', id::text,
       jsonb_build_object('notice', notice)
FROM changed, unnest(recipients) AS recipient
ON CONFLICT DO NOTHING;
