-- name: keep
INSERT INTO gap (entries) VALUES (%(entries)s::bigint[]) RETURNING token;

-- name: entries
SELECT entries FROM gap WHERE token = %(token)s;
