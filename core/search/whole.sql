-- name: outline
-- Every passage of one document in order, without its text.
SELECT passage.id, length(text) AS characters, first_block, last_block
FROM item JOIN document USING (id) JOIN passage ON passage.document_id = document.id
WHERE (item.source, item.key) = (%(source)s, %(key)s) AND document.access_id = ANY(%(accesses)s::integer[])
ORDER BY position;
