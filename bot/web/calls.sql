-- name: new_id
-- Questions, votes and the audit log name a request by a message's id, so it takes the next of those.
SELECT nextval(pg_get_serial_sequence('message', 'id')) AS id;
