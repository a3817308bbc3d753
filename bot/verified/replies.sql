-- name: latest
-- Private replies arrive among the asker's direct messages, so `alone` counts those too.
SELECT question_id, private FROM question JOIN reply ON question_id = id
WHERE platform = %(platform)s AND id < %(before)s AND text IS NOT NULL
  AND ((conversation = %(conversation)s AND conversation <> '' AND NOT private)
       OR (%(alone)s AND asker = %(sender)s AND private))
ORDER BY id DESC, private DESC
LIMIT 1;

-- name: reply
-- By whether it is the private reply, or by its token.
SELECT token, documents, quoted, sealed, asker, coalesce(question.text, '') AS text, audit.id AS entry,
       private OR sources <> '{}' AS answered, coalesce(audit.place = %(public)s, false) AS public,
       EXISTS (
           SELECT FROM question AS earlier
           WHERE (earlier.platform, earlier.conversation) = (question.platform, question.conversation)
             AND earlier.id < question.id
       ) AS follows_another
FROM question JOIN reply ON question_id = question.id LEFT JOIN audit ON message_id = question.id
WHERE question.id = %(id)s AND platform = %(platform)s AND intent IS NULL AND token IS NOT NULL
  AND (private = %(private)s OR token = %(token)s);
