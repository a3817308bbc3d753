-- These filter by the documents in scope. A bitmap of them is read with get_bit, which raises past its end.

-- name: common_terms
SELECT term, passages FROM common_term WHERE term = ANY(%(terms)s::bigint[]);

-- name: scan_postings
-- Each is packed into 16 bytes, which is many times quicker to send than a row.
SELECT term, (
    SELECT string_agg(int8send(passage_id) || int8send(document_id * 4294967296 + frequency * 65536 + length), '')
    FROM posting
    WHERE posting.term = asked.term
      AND CASE WHEN document_id < 8 * length(%(bitmap)s) THEN get_bit(%(bitmap)s, document_id) = 1 END
) AS postings
FROM unnest(%(terms)s::bigint[]) AS asked (term);

-- name: look_up_postings
SELECT term, (
    SELECT string_agg(int8send(passage_id) || int8send(document_id * 4294967296 + frequency * 65536 + length), '')
    FROM posting
    WHERE posting.term = asked.term AND document_id = ANY((SELECT %(documents)s::integer[])::integer[])
) AS postings
FROM unnest(%(terms)s::bigint[]) AS asked (term);

-- name: term_counts
SELECT term, (
    SELECT count(*) FROM (
        SELECT FROM posting
        WHERE posting.term = asked.term
          AND CASE WHEN document_id < 8 * length(%(bitmap)s) THEN get_bit(%(bitmap)s, document_id) = 1 END
        LIMIT %(limit)s
    ) AS some_postings
) AS passages
FROM unnest(%(terms)s::bigint[]) AS asked (term);

-- name: texts_with_term
SELECT concat_ws(' ', title, section, text) AS text
FROM (
    SELECT passage_id FROM posting
    WHERE term = %(term)s
      AND CASE WHEN document_id < 8 * length(%(bitmap)s) THEN get_bit(%(bitmap)s, document_id) = 1 END
    ORDER BY document_id
    LIMIT %(limit)s
) AS some_postings
JOIN passage ON passage.id = passage_id
JOIN document ON document.id = passage.document_id;
