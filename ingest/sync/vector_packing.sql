-- name: is_due
SELECT EXISTS (SELECT FROM vector_backlog) OR count(*) = %(most)s OR coalesce(min(since) < now() - %(wait)s, false)
FROM (SELECT since FROM changed_vector LIMIT %(most)s) AS changed;

-- name: lock
-- Only packing changes a shard, and one worker at a time does it.
SELECT pg_try_advisory_xact_lock(hashtext('refdesk.upkeep'), hashtext('vectors')) AS taken;

-- name: next_shard
-- The last shard of the backlog, or else the one with the most of a sample of the changes.
SELECT coalesce(
    (SELECT up_to / %(size)s FROM vector_backlog),
    (SELECT passage_id / %(size)s FROM (SELECT passage_id FROM changed_vector LIMIT 50000) AS sample
     GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT 1)
);

-- name: clear
WITH settled AS (
    DELETE FROM changed_vector WHERE passage_id BETWEEN %(first)s AND %(last)s
), finished AS (
    DELETE FROM vector_backlog RETURNING up_to
), remaining AS (
    INSERT INTO vector_backlog
    SELECT passage_id FROM embedding WHERE passage_id < %(first)s AND EXISTS (SELECT FROM finished)
    ORDER BY passage_id DESC LIMIT 1
)
DELETE FROM vector_shard WHERE number = %(number)s;

-- name: vectors
SELECT model, vector_dims(vector) AS dimensions,
       string_agg(int8send(passage_id) || int4send(document_id) || halfvec_send(vector), '') AS rows
FROM embedding
WHERE passage_id BETWEEN %(first)s AND %(last)s
GROUP BY 1, 2;

-- name: insert
INSERT INTO vector_shard (number, model, packed) VALUES (%(number)s, %(model)s, %(packed)b);
