-- name: by_person
-- A document counts once for each hour of the clock in which the person took it, however many of its pages.
WITH calls AS (
    SELECT person, date_trunc('hour', time) AS hour, outcome,
           CASE WHEN action = 'fetch' THEN shown[1] END AS reference,
           CASE WHEN action = 'search' THEN cardinality(shown) ELSE 0 END AS results
    FROM audit
    WHERE time >= %(since)s AND via IN ('api', 'mcp')
      AND (action, outcome) IN (('fetch', 'done'), ('fetch', 'over the cap'), ('search', 'answered'))
), hours AS (
    SELECT person, count(DISTINCT reference) AS documents, sum(results) AS results FROM calls GROUP BY person, hour
), busiest AS (
    SELECT person, max(documents) AS busiest_hour, max(results) AS results FROM hours GROUP BY person
)
SELECT person, count(DISTINCT reference) AS documents, busiest_hour, busiest.results,
       count(*) FILTER (WHERE outcome = 'over the cap') AS refused
FROM calls JOIN busiest USING (person)
GROUP BY person, busiest_hour, busiest.results
ORDER BY documents DESC, person;
