-- The access rule. Everything that decides who reads what is in this file and in core/gate/readers.py, members.py, grants.py, verified.py and scope.py.

-- name: entries
-- Those of these principals that a directory knows, each user with the person's address. That is NULL when disputed.
SELECT principal, address FROM directory_entry WHERE principal = ANY((SELECT %(principals)b::text[])::text[]);

-- name: flags
SELECT address, flag, issuer FROM flag WHERE address = ANY((SELECT %(addresses)b::text[])::text[]) AND issuer = ANY(%(issuers)s)
ORDER BY issuer = '*';

-- name: blocked
SELECT address FROM blocked;

-- name: directory_state
-- While these stay the same, so do the rows that `entries`, `flags`, `blocked`, `addresses_of`, `holdings` and `inherited` give.
SELECT ARRAY(SELECT version::text FROM directory ORDER BY issuer) AS directories,
       ARRAY(SELECT address FROM blocked ORDER BY address) AS blocked;

-- name: addresses_of
-- These addresses, and every other that any directory has for the same people.
WITH person (address) AS (
    SELECT unnest(%(addresses)s::text[])
    UNION
    SELECT entry.address
    FROM unnest(%(addresses)s::text[]) AS given
    CROSS JOIN directory
    JOIN directory_entry AS entry ON principal = 'user:' || directory.issuer || ':' || given
    WHERE entry.address IS NOT NULL
)
SELECT address FROM person
UNION
SELECT split_part(held, ':', 3) FROM person JOIN holding ON holder = 'person:' || address WHERE held LIKE 'user:%%@%%';

-- name: holdings
-- What each of these principals holds directly. In a subquery, the planner spends no time on each of them.
SELECT holder, array_agg(held) AS held FROM holding
WHERE holder = ANY((SELECT %(principals)b::text[])::text[])
GROUP BY holder;

-- name: inherited
-- Every principal that each numbered set of principals leads to, with the set itself. UNION ends any loop of groups.
WITH RECURSIVE reached (number, principal) AS (
    SELECT * FROM unnest(%(numbers)b::integer[], %(principals)b::text[])
    UNION
    SELECT number, unnest(ARRAY(SELECT held FROM holding WHERE holder = principal)) FROM reached
)
SELECT number, array_agg(principal) AS principals FROM reached GROUP BY number;

-- name: granted
SELECT DISTINCT principal FROM access_grant WHERE access_id = ANY(%(accesses)s::integer[]);

-- name: grant_state
-- While these stay the same, so do the results of `granted`, `admitting_one` and `admitting_many`: every write to the
-- grants leaves a new stamp, and time matters only when a grant expires. Only a snapshot holds them still, though.
SELECT ARRAY(SELECT stamp::text FROM stamp WHERE of_table = 'access_grant' ORDER BY 1) AS stamps,
       (SELECT min(expires)::text FROM access_grant WHERE expires > now()) AS next_expiry,
       current_setting('transaction_isolation') = 'repeatable read' AS in_snapshot;

-- name: admitting_one
-- The rule: a reader must hold a grant in every clause. A hidden document's access has no grants.
-- Setting a bit for each clause is quicker than counting the distinct ones, but a number has only so many bits.
WITH held AS NOT MATERIALIZED (
    SELECT access_id, clause, clauses FROM access_grant
    WHERE principal = ANY(ARRAY(SELECT json_array_elements_text(%(principals)s::json)))
      AND (expires IS NULL OR expires > now())
)
SELECT ARRAY(
    SELECT access_id FROM held
    GROUP BY access_id, clauses
    HAVING CASE
        WHEN clauses < 63 THEN bit_or(1::bigint << clause) = (1::bigint << clauses) - 1
        ELSE (SELECT count(DISTINCT clause) FROM held AS own WHERE own.access_id = held.access_id) = clauses
    END
) AS accesses;

-- name: admitting_many
-- The same for all of many readers at once. It only ever narrows what the first readers may read.
-- `holders` has one bit for each reader. A clause admits those who hold one of its grants, and an access
-- those whom every clause admits, so one reader's principals never help another.
SELECT ARRAY(
    SELECT access_id
    FROM (
        SELECT access_id, clauses, bit_or(holders) AS readers
        FROM unnest(%(principals)b::text[], %(holders)b::text[]::varbit[]) AS held (principal, holders)
        JOIN access_grant USING (principal)
        WHERE expires IS NULL OR expires > now()
        GROUP BY access_id, clauses, clause
    ) AS clause
    GROUP BY access_id, clauses
    HAVING count(*) = clauses AND bit_count(bit_and(readers)) = %(readers)s
) AS accesses;

-- name: withheld
-- The accesses of every source but those that are in the settings, served, and young enough.
-- An export of unknown age is past any maximum. From a login that cannot see all accesses, all are withheld.
SELECT ARRAY(
    SELECT id FROM access JOIN (
        SELECT name FROM source
        EXCEPT
        SELECT name FROM source JOIN unnest(%(sources)s::text[], %(max_ages)s::interval[]) AS own (name, max_age) USING (name)
        WHERE served AND (max_age IS NULL OR produced >= now() - max_age)
    ) AS closed ON source = name
    UNION ALL
    SELECT access_id FROM access_grant WHERE row_security_active('access')
) AS accesses;

-- name: paused
SELECT since FROM pause;

-- name: hidden_accesses
-- The accesses that hidden documents have in place of these.
SELECT id FROM access WHERE hides = ANY(%(accesses)s::integer[]);

-- name: answers_with_readable_sources
-- The verified answers whose sources all exist and have one of these accesses. Their readers are still to be checked.
-- With neither sources nor readers, an answer admits nobody.
SELECT id, principals, author FROM verified_answer AS answer
WHERE (%(among)s::text[] IS NULL OR reference = ANY(%(among)s::text[])) AND (%(with_hidden)s OR NOT hidden)
  AND (principals <> '{}' OR EXISTS (SELECT FROM verified_source WHERE answer_id = answer.id))
  AND NOT EXISTS (
      SELECT FROM verified_source AS cited LEFT JOIN item USING (reference) LEFT JOIN document USING (id)
      WHERE answer_id = answer.id AND (document.access_id = ANY(%(accesses)s::integer[])) IS NOT TRUE
  );

-- name: all_answers
SELECT id FROM verified_answer;

-- name: all_accesses
SELECT id AS access_id FROM access;

-- name: share_snapshot
SELECT pg_export_snapshot() AS name;

-- name: enter
-- The settings end with the transaction; setting `role` this way is SET LOCAL ROLE.
-- With pg_temp last, the real tables come before the views that stand in for them in the bot (see database.sql).
SELECT set_config('refdesk.scope', %(bounds)s, true) AS scope, set_config('refdesk.answers', %(answers)s, true) AS answers,
       set_config('role', 'refdesk_reader', true) AS role,
       set_config('search_path', current_setting('search_path') || ', pg_temp', true) AS path;
