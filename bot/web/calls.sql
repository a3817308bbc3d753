-- name: new_id
-- Questions, votes and the audit log name a request by a message's id, so it takes the next of those.
SELECT nextval(pg_get_serial_sequence('message', 'id')) AS id;

-- name: is_slack_guest
SELECT EXISTS (SELECT FROM slack_profile WHERE lower(account) = 'guest ' || lower(%(address)s));
