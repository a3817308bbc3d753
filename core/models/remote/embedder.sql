-- name: fingerprint
SELECT vector FROM embedder_fingerprint WHERE model = %(model)s;

-- name: keep_fingerprint
-- The update changes nothing. It makes the statement return a row that is there already.
INSERT INTO embedder_fingerprint (model, vector) VALUES (%(model)s, %(vector)s::real[])
ON CONFLICT (model) DO UPDATE SET model = excluded.model
RETURNING vector;
