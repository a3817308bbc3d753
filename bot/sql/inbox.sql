-- name: record
INSERT INTO question (platform, key, asker, place, text)
VALUES (%(platform)s, %(key)s, %(asker)s, %(place)s, %(text)s)
ON CONFLICT DO NOTHING;

-- name: claim
UPDATE question SET attempts = attempts + 1, claimed_until = now() + %(claim)s
WHERE id = (
    SELECT id FROM question
    WHERE finished IS NULL AND platform = %(platform)s AND claimed_until < now()
    ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED
)
RETURNING id, attempts, key, asker, place, text;

-- name: renew
UPDATE question SET claimed_until = now() + %(claim)s WHERE id = %(id)s;

-- name: finish
-- A row outlives the longest redelivery, which is Slack's one day.
WITH forgotten AS (DELETE FROM question WHERE finished < now() - interval '2 days')
UPDATE question SET finished = now(), text = NULL WHERE id = %(id)s;
