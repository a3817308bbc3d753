-- name: analyze
-- Search plans need statistics at once, and autovacuum may be a minute away.
ANALYZE (SKIP_LOCKED) access, access_grant, holding, document, passage, abbreviation, segment, embedding;
