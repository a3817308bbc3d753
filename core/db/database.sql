-- name: may_mask
SELECT has_database_privilege(current_database(), 'TEMPORARY') AS allowed;

-- name: mask_text
-- Row-level security does not bind the tables' owner, and forcing it to would break pg_dump. So temporary views,
-- which PostgreSQL looks up first, stand in for the tables that hold titles or text. They need no further role,
-- and are in no backup. A scope looks past them: see `enter` in gate.sql.
-- Hiding a document stores a digest of its link, so a hidden item keeps its link here.
CREATE TEMPORARY VIEW item AS
SELECT id, source, access_id, state, reference, fingerprint,
       CASE WHEN reference IN (SELECT reference FROM hidden) THEN url END AS url
FROM item;
CREATE TEMPORARY VIEW document AS SELECT id, source, access_id FROM document;
CREATE TEMPORARY VIEW verified_answer AS
SELECT id, reference, author, verified, principals, hidden,
       review_asked_for, review_asked_admins, review_claimed_until, review_claimant
FROM verified_answer;
CREATE TEMPORARY VIEW passage AS SELECT WHERE false;
CREATE TEMPORARY VIEW abbreviation AS SELECT WHERE false;
CREATE TEMPORARY VIEW context_line AS SELECT WHERE false;
CREATE TEMPORARY VIEW staged AS SELECT WHERE false;
CREATE TEMPORARY VIEW memory AS SELECT WHERE false;
