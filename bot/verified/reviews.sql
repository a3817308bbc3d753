-- name: queue
INSERT INTO message (platform, key, kind, sender, conversation, place, text)
SELECT %(platform)s, due.key, 'review', whom, '', '{}', due.id
FROM unnest(%(keys)s::text[], %(ids)s::text[], %(whom)s::text[]) AS due (key, id, whom)
WHERE NOT EXISTS (SELECT FROM message WHERE platform = %(platform)s AND key = due.key)
ORDER BY due.key
LIMIT %(limit)s
ON CONFLICT DO NOTHING;

-- name: queue_later
-- By then another platform has had its turn at reaching the author.
INSERT INTO message (platform, key, kind, sender, conversation, place, text, claimed_until)
VALUES (%(platform)s, %(key)s, 'review', %(whom)s, '', '{}', %(id)s, now() + %(wait)s)
ON CONFLICT DO NOTHING;
