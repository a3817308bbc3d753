-- name: take_lease
-- A listing whose worker went quiet is taken over; otherwise the waiting run starts, if none is listing.
UPDATE run
SET state = 'listing', attempts = attempts + 1, leased_until = now() + %(lease)s,
    started = coalesce(started, now())
WHERE source = %(source)s AND CASE state
    WHEN 'listing' THEN leased_until < now()
    WHEN 'requested' THEN NOT EXISTS (SELECT FROM run WHERE source = %(source)s AND state = 'listing')
END
RETURNING id, source, attempts AS attempt, reread, allow_shrink, allow_older, thorough;

-- name: renew_lease
UPDATE run SET leased_until = now() + %(lease)s WHERE id = %(id)s AND state = 'listing' AND attempts = %(attempt)s;

-- name: hold_lease
-- Keeps another attempt from taking over until this transaction ends.
SELECT id FROM run WHERE id = %(id)s AND state = 'listing' AND attempts = %(attempt)s FOR UPDATE;

-- name: end_lease
-- Returns no row if another attempt has taken over, whose listing is newer.
UPDATE run SET state = 'indexing', listed = true, error = %(error)s
WHERE id = %(id)s AND state = 'listing' AND attempts = %(attempt)s RETURNING id;

-- name: fail
UPDATE run SET state = 'failed', error = %(error)s, wrong_settings = %(wrong_settings)s, discreet = %(discreet)s,
    finished = now()
WHERE id = %(id)s AND state = 'listing' AND attempts = %(attempt)s;
