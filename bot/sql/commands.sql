-- name: record
INSERT INTO admin_act (message_id, platform, sender, address, command, allowed)
SELECT id, platform, sender, %(address)s, text, %(allowed)s FROM message WHERE id = %(id)s
ON CONFLICT DO NOTHING;

-- name: await_runs
-- The key names the admin and the runs, so asking twice gives one report.
INSERT INTO message (platform, key, kind, sender, conversation, place, text, waits_for)
SELECT platform, %(key)s, 'report', sender, '', place - 'respond', '', %(runs)s FROM message WHERE id = %(id)s
ON CONFLICT DO NOTHING;

-- name: awaited
SELECT waits_for FROM message WHERE id = %(id)s;
