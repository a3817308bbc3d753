-- name: claim
-- The commit does not wait for the disk. If the server crashes and forgets the claim, the item is only read twice.
UPDATE item SET attempts = attempts + 1, claimed_until = now() + %(claim)s
FROM set_config('synchronous_commit', 'off', true)
WHERE id = (
    SELECT id FROM item
    WHERE source = %(source)s AND state = 'pending' AND claimed_until < now()
    ORDER BY {order} LIMIT 1 FOR UPDATE SKIP LOCKED
)
RETURNING id, source, key, fingerprint, title, attempts, (SELECT body FROM staged WHERE item_id = item.id) AS staged;

-- name: renew
-- This waits for no row, so it cannot deadlock with a listing. Nobody can claim a locked row either.
UPDATE item SET claimed_until = now() + %(claim)s
WHERE id IN (
    SELECT id FROM item JOIN unnest(%(ids)s::integer[], %(attempts)s::integer[]) AS own (id, attempts) USING (id, attempts)
    WHERE state = 'pending'
    FOR UPDATE OF item SKIP LOCKED
);
