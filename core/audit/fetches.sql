-- name: by_person
-- A document counts once for each hour of the clock in which the person took it, however many of its pages.
WITH fetches AS (
    SELECT person, date_trunc('hour', time) AS hour, shown[1] AS reference, outcome FROM audit
    WHERE action = 'fetch' AND time >= %(since)s AND outcome IN ('done', 'over the cap')
), hours AS (
    SELECT person, count(DISTINCT reference) AS documents FROM fetches GROUP BY person, hour
)
SELECT person, count(DISTINCT reference) AS documents, busiest_hour,
       count(*) FILTER (WHERE outcome = 'over the cap') AS refused
FROM fetches JOIN (SELECT person, max(documents) AS busiest_hour FROM hours GROUP BY person) AS busiest USING (person)
GROUP BY person, busiest_hour
ORDER BY documents DESC, person;
