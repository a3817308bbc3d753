-- A verified answer's reference comes first in `shown`. It may have no sources, and is an answer all the same.

-- name: days
-- What was overheard and got no open reply was no question to the bot. An open answer counts whatever followed it.
-- `shown` also holds the documents of an unsure reply, so the question's sources tell whether the open one answered.
WITH asked AS (
    SELECT time::date AS day,
           CASE WHEN outcome IN ('answered privately', 'private reply undelivered')
                     AND (coalesce(question.sources, shown) <> '{}' OR shown[1] ^@ 'verified answer:') THEN 'answered'
                WHEN outcome = 'private reply undelivered' THEN 'failed' ELSE outcome END AS outcome
    FROM audit LEFT JOIN question ON question.id = message_id
    WHERE action = 'ask' AND time >= %(since)s AND coalesce(place, '') !~ 'overheard'
)
SELECT day, count(*) FILTER (WHERE outcome = 'answered') AS answered,
       count(*) FILTER (WHERE outcome = 'answered privately') AS answered_privately,
       count(*) FILTER (WHERE outcome = 'unanswered') AS unanswered,
       count(*) FILTER (WHERE outcome = 'failed') AS failed,
       count(*) FILTER (WHERE outcome IN ('paused', 'blocked', 'refused')) AS turned_away
FROM asked GROUP BY day;

-- name: settled
-- A person's answer came last, so it counts before the bot's. So does a private reply before the open one.
SELECT count(*) FILTER (WHERE way = 'documents') AS documents, count(*) FILTER (WHERE way = 'verified') AS verified,
       count(*) FILTER (WHERE way = 'people') AS people, count(*) FILTER (WHERE way IS NULL) AS open
FROM audit, LATERAL (
    SELECT CASE WHEN settled_by_person THEN 'people'
                WHEN outcome NOT IN ('answered', 'answered privately') THEN NULL
                WHEN coalesce(CASE WHEN outcome = 'answered privately' THEN shown_privately[1] END, shown[1])
                     ^@ 'verified answer:' THEN 'verified'
                ELSE 'documents' END AS way
) AS settled
WHERE action = 'ask' AND time >= %(since)s AND coalesce(place, '') !~ 'overheard'
  AND outcome IN ('answered', 'answered privately', 'unanswered', 'private reply undelivered', 'failed');

-- name: ways
SELECT via, count(*) AS questions FROM audit
WHERE action = 'ask' AND time >= %(since)s AND coalesce(place, '') !~ 'overheard'
GROUP BY via ORDER BY questions DESC, via;

-- name: totals
SELECT (SELECT count(DISTINCT person) FROM audit
        WHERE action = 'ask' AND time >= %(since)s AND coalesce(place, '') !~ 'overheard') AS people,
       count(*) FILTER (WHERE helpful) AS helpful, count(*) FILTER (WHERE NOT helpful) AS unhelpful
FROM vote WHERE voted >= %(since)s;

-- name: unanswered
-- With the answers that were voted down or sent in. In a channel only the open reply counts, unless there never is one,
-- or a question's absence would show that a restricted document answers it.
-- A comment is as private as its question. One on a private reply would show that there was such a reply.
-- Comments, and questions that were sent in, are for the admins alone.
SELECT audit.id, audit.text, person, shown, public OR (sent_in IS NOT NULL AND %(for_admin)s) AS quotable,
       sent_in IS NOT NULL AND %(for_admin)s AS sent_in,
       ARRAY(SELECT answer_id FROM answered_gap WHERE entry_id = audit.id) AS answers,
       ARRAY(SELECT comment FROM vote
             WHERE question_id = question.id AND comment IS NOT NULL AND %(for_admin)s
               AND ((public AND NOT private) OR (sent_in IS NOT NULL AND voter = question.asker))
             ORDER BY voted DESC) AS comments
FROM audit
LEFT JOIN question ON question.id = message_id,
LATERAL (SELECT place = %(public)s AS public, place !~ '^direct|overheard' AND NOT %(all_private)s AS seen) AS asked
WHERE action = 'ask' AND time >= %(since)s AND audit.text <> ''
  AND outcome IN ('answered', 'answered privately', 'unanswered', 'private reply undelivered')
  AND (outcome = 'unanswered' OR sent_in IS NOT NULL
       OR (seen AND coalesce(question.sources, shown) = '{}' AND (shown[1] ^@ 'verified answer:') IS NOT TRUE)
       OR EXISTS (SELECT FROM vote WHERE question_id = question.id AND NOT helpful AND NOT (seen AND private)))
  AND (%(entries)s::bigint[] IS NULL OR audit.id = ANY(%(entries)s::bigint[]))
ORDER BY audit.id DESC;

-- name: documents
SELECT reference, document.source, document.key, document.title, document.url, document.modified,
       (SELECT owner FROM document_owner WHERE id = document.id)
FROM item JOIN document USING (id)
WHERE reference = ANY(%(references)s::text[]) AND document.access_id = ANY(%(accesses)s::integer[]);

-- name: cited
-- Citations outside public channels count only once a crowd has had them, since a title gives a subject away.
SELECT reference, answers
FROM (
    SELECT reference,
           CASE WHEN count(DISTINCT person) FILTER (WHERE NOT public) >= %(crowd)s THEN count(DISTINCT audit.id)
                ELSE count(DISTINCT audit.id) FILTER (WHERE public) END AS answers
    FROM audit LEFT JOIN question ON question.id = message_id,
    coalesce(question.sources, shown) AS cited_openly, unnest(cited_openly || shown_privately) AS reference,
    LATERAL (SELECT place = %(public)s AND reference = ANY(cited_openly) AS public) AS asked
    WHERE action = 'ask' AND time >= %(since)s AND outcome IN ('answered', 'answered privately')
    GROUP BY reference
) AS cited
WHERE answers >= %(least)s;
