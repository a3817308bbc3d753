-- name: fail_run
-- The source cannot be reached. Its pending items are set aside for the next run, by a claim that never ends.
-- This run still embeds what it has stored, and then counts as failed.
WITH set_aside AS (
    UPDATE item SET attempts = 0, claimed_until = 'infinity'
    WHERE source = %(source)s AND state = 'pending' AND (claimed_until < now() OR id = ANY(%(ids)s::integer[]))
)
UPDATE run SET error = %(error)s, discreet = true WHERE source = %(source)s AND state = 'indexing';
