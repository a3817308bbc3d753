-- name: unmask
-- In the bot, views without text stand in for the tables (see core/db/database.sql). This looks past them.
SELECT set_config('search_path', current_setting('search_path') || ', pg_temp', true);

-- name: lock_author
SELECT pg_advisory_xact_lock(hashtext('refdesk.verified'), hashtext(%(author)s));

-- name: same
SELECT id FROM verified_answer
WHERE (author, question, text, rewordings, readers, review_days)
      = (%(author)s, %(question)s, %(text)s, %(rewordings)s::text[], %(readers)s::text[], %(review_days)s)
  AND ARRAY(SELECT reference FROM verified_source WHERE answer_id = id ORDER BY position)
      = ARRAY(SELECT reference_to(name) FROM unnest(%(names)s::text[]) AS name)
  AND NOT hidden;

-- name: add
INSERT INTO verified_answer (question, rewordings, text, author, review_days, readers, principals)
VALUES (%(question)s, %(rewordings)s::text[], %(text)s, %(author)s, %(review_days)s, %(readers)s::text[],
        %(principals)s::text[])
RETURNING id;

-- name: replace
UPDATE verified_answer
SET question = %(question)s, rewordings = %(rewordings)s::text[], text = %(text)s, author = %(author)s,
    review_days = %(review_days)s, readers = %(readers)s::text[], principals = %(principals)s::text[]
WHERE id = %(id)s
RETURNING id;

-- name: drop_sources_and_vectors
WITH sources AS (DELETE FROM verified_source WHERE answer_id = %(id)s)
DELETE FROM verified_vector WHERE answer_id = %(id)s;

-- name: add_sources
INSERT INTO verified_source (answer_id, position, reference)
SELECT %(id)s, position, reference_to(name) FROM unnest(%(names)s::text[]) WITH ORDINALITY AS named (name, position);

-- name: close_gaps
INSERT INTO answered_gap (entry_id, answer_id) SELECT id, %(id)s FROM audit WHERE id = ANY(%(entries)s::bigint[])
ON CONFLICT DO NOTHING;

-- name: renew
-- Take the sources as they are now for the verified ones, and start the time until the review again.
WITH sources AS (
    UPDATE verified_source AS cited SET fingerprint = document.fingerprint, digest = text_digest(document.id)
    FROM item JOIN document USING (id)
    WHERE answer_id = %(id)s AND item.reference = cited.reference
)
UPDATE verified_answer SET verified = now(), review_asked_for = NULL, review_claimed_until = '-infinity'
WHERE id = %(id)s;

-- name: remove
DELETE FROM verified_answer WHERE id = %(id)s;

-- name: author
SELECT author, verified FROM verified_answer WHERE id = %(id)s;

-- name: set_hidden
UPDATE verified_answer SET hidden = %(hidden)s WHERE id = %(id)s AND hidden <> %(hidden)s;

-- name: put_vectors
INSERT INTO verified_vector (answer_id, position, model, vector)
SELECT %(id)s, position - 1, %(model)s, vector FROM unnest(%(vectors)s::bytea[]) WITH ORDINALITY AS given (vector, position)
ON CONFLICT (answer_id, position) DO UPDATE SET model = excluded.model, vector = excluded.vector;

-- name: new_version
INSERT INTO verified_vectors_version DEFAULT VALUES ON CONFLICT (one) DO UPDATE SET version = excluded.version;

-- name: version
SELECT version FROM verified_vectors_version;

-- name: vectors
SELECT model, array_agg(reference) AS answers, array_agg(position) AS positions, string_agg(vector, '') AS vectors
FROM verified_vector JOIN verified_answer ON id = answer_id
GROUP BY model;

-- name: to_embed_again
SELECT id, question || rewordings AS wordings FROM verified_answer
WHERE id IN (SELECT answer_id FROM verified_vector WHERE model <> %(model)s)
ORDER BY id
LIMIT %(limit)s
FOR UPDATE SKIP LOCKED;

-- name: spaces
-- A Confluence page's space is the origin of the first clause of its access.
SELECT document.source, document.key,
       substring(definition -> 0 ->> 'origin' FROM '^(?:space |sources\.[^.]+\.space_readers\.)(.+)$') AS space
FROM document
JOIN unnest(%(sources)s::text[], %(keys)s::text[]) AS asked (source, key) USING (source, key)
JOIN access ON access.id = access_id
WHERE access_id = ANY(%(accesses)s::integer[]);
