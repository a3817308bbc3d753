-- name: model
SELECT model FROM source
WHERE name = %(source)s AND EXISTS (SELECT FROM run WHERE source = %(source)s AND state = 'indexing');

-- name: claim
WITH claimed AS (
    UPDATE unembedded SET claimed_until = now() + %(claim)s
    WHERE passage_id = ANY(ARRAY(
        SELECT passage_id FROM unembedded WHERE source = %(source)s AND claimed_until < now()
        ORDER BY passage_id LIMIT %(limit)s FOR UPDATE SKIP LOCKED
    ))
    RETURNING passage_id
)
SELECT passage.id, title, section, text, context
FROM claimed
JOIN passage ON passage.id = passage_id
JOIN document ON document.id = passage.document_id;

-- name: store
-- Passages that were deleted or embedded meanwhile have left the queue, and are passed over.
-- So is the whole batch if the source has moved to another model.
WITH taken AS (
    DELETE FROM unembedded
    WHERE passage_id = ANY(%(ids)s::bigint[]) AND (SELECT model FROM source WHERE name = %(source)s) = %(model)s
    RETURNING passage_id
), stored AS (
    INSERT INTO embedding (passage_id, document_id, model, version, vector)
    SELECT passage_id, document_id, %(model)s, %(version)s, vector::halfvec
    FROM unnest(%(ids)s::bigint[], %(vectors)s::text[]) AS made (passage_id, vector)
    JOIN taken USING (passage_id)
    JOIN passage ON passage.id = passage_id
    WHERE vector IS NOT NULL
    ON CONFLICT (passage_id, model) DO UPDATE SET version = excluded.version, vector = excluded.vector
)
UPDATE run SET embedded = embedded + (SELECT count(*) FROM taken) WHERE source = %(source)s AND state = 'indexing';

-- name: fail
-- Text that has been listed meanwhile is stored first. The next batch then fails the runs.
UPDATE run SET state = 'failed', error = %(error)s, finished = now()
WHERE source = %(source)s AND state = 'indexing'
  AND NOT EXISTS (SELECT FROM item WHERE source = %(source)s AND state = 'pending' AND claimed_until < 'infinity');
