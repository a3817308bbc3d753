-- name: lock_person
-- One person's documents are counted one at a time, on whichever replica, so that a burst cannot slip past the cap.
SELECT pg_advisory_xact_lock(hashtext('refdesk.fetch'), hashtext(%(person)s));

-- name: taken
-- What the person has taken in the last hour: how much, whether this document, and the seconds until the oldest lapses.
SELECT count(DISTINCT reference) AS documents,
       coalesce(bool_or(reference = reference_to(%(name)s)), false) AS has_this,
       ceil(extract(epoch FROM min(taken) + interval '1 hour' - now()))::integer AS seconds
FROM taken_document WHERE person = %(person)s AND taken > now() - interval '1 hour';

-- name: take
INSERT INTO taken_document (person, reference) VALUES (%(person)s, reference_to(%(name)s)) RETURNING id;

-- name: give_back
DELETE FROM taken_document WHERE id = %(id)s;
