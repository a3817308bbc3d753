-- name: states
SELECT id, author, verified, review_reason(id) AS reason, review_asked_for, review_asked_admins FROM verified_answer
WHERE NOT hidden AND id = coalesce(%(id)s, id)
ORDER BY id;

-- name: claim
-- A claimant that crashed may claim it again at once.
UPDATE verified_answer SET review_claimant = %(claimant)s, review_claimed_until = now() + %(lease)s
WHERE id = %(id)s AND (review_claimed_until < now() OR review_claimant = %(claimant)s)
RETURNING id;

-- name: release
UPDATE verified_answer SET review_claimed_until = '-infinity' WHERE id = %(id)s AND review_claimant = %(claimant)s;

-- name: record_asked
-- Unless the answer has been verified again since the review was claimed.
UPDATE verified_answer
SET review_asked_for = %(reason)s, review_asked_admins = %(admins)s, review_claimed_until = '-infinity'
WHERE id = %(id)s AND verified = %(verified)s;

-- name: forget_asked
UPDATE verified_answer SET review_asked_for = NULL WHERE id = %(id)s;
