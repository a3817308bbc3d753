-- Segments hold hashes and ids, and no text. core/search/postings.py filters their postings by the scope.

-- name: segments
-- There is a row even if there is no segment.
SELECT converting, id, key
FROM (SELECT (SELECT passages FROM posting_conversion WHERE NOT complete) AS converting) AS state
LEFT JOIN segment ON true;

-- name: headers
SELECT key, documents, revisions, passages, owners, lengths, terms, bounds FROM segment WHERE id = ANY(%(ids)s::bigint[]);

-- name: slices
-- The column is stored uncompressed, so PostgreSQL reads only the chunks that a slice lies in.
SELECT number, substring(postings FROM start + 1 FOR bytes) AS postings
FROM unnest(%(ids)s::bigint[], %(starts)s::integer[], %(sizes)s::integer[]) WITH ORDINALITY AS slice (id, start, bytes, number)
JOIN segment USING (id);

-- name: unconverted
-- Plain postings, of the documents in a bitmap. get_bit raises past its end.
SELECT (
    SELECT string_agg(int8send(term) || int8send(passage_id) || int8send(document_id * 4294967296 + frequency * 65536 + length), '')
    FROM (
        SELECT * FROM posting
        WHERE posting.term = asked.term AND document_id > (SELECT last_document FROM posting_conversion)
          AND CASE WHEN document_id < 8 * length(%(bitmap)s) THEN get_bit(%(bitmap)s, document_id) = 1 END
        LIMIT %(most)s
    ) AS own
) AS postings
FROM unnest(%(terms)s::bigint[]) AS asked (term);

-- name: common_terms
SELECT term, passages FROM common_term WHERE term = ANY(%(terms)s::bigint[]);

-- name: texts
SELECT concat_ws(' ', title, section, text) AS text
FROM passage JOIN document ON document.id = passage.document_id
WHERE passage.id = ANY(%(ids)s::bigint[]) AND document.access_id = ANY(%(accesses)s::integer[]);
