-- name: add
INSERT INTO token (digest, person, guest, aliases, name, platform, sender, expires)
VALUES (%(digest)s, %(person)s, %(guest)s, %(aliases)s::text[], %(name)s, %(platform)s, %(sender)s,
        now() + %(lifetime)s::interval)
RETURNING id, person, guest, aliases, name, platform, created, expires, last_used;

-- name: list
SELECT id, person, guest, aliases, name, platform, created, expires, last_used FROM token
WHERE %(addresses)s::text[] IS NULL OR person = ANY(%(addresses)s::text[])
ORDER BY id;

-- name: remove
DELETE FROM token WHERE id = %(id)s AND (%(addresses)s::text[] IS NULL OR person = ANY(%(addresses)s::text[]))
RETURNING id, person, guest, aliases, name, platform, created, expires, last_used;

-- name: use
-- A token from Slack is revoked once its holder's profile shows a guest, a deactivated account, an outsider or another address.
-- Profiles are not kept for long, so merely refusing it would let it work again later.
-- The time of its last use is written once a minute, so that most requests only read.
WITH revoked AS (
    DELETE FROM token USING slack_profile AS profile
    WHERE digest = %(digest)s AND platform = 'slack' AND profile.id = sender
      AND split_part(profile.account, ' ', 1) <> 'unconfirmed' AND lower(profile.account) <> 'member ' || lower(person)
    RETURNING token.id
), valid AS (
    SELECT id, person, guest, aliases, name, platform, created, expires, last_used FROM token
    WHERE digest = %(digest)s AND id NOT IN (TABLE revoked)
), used AS (
    UPDATE token SET last_used = now() FROM valid
    WHERE token.id = valid.id AND coalesce(valid.expires > now(), true)
      AND coalesce(token.last_used < now() - interval '1 minute', true)
)
TABLE valid;
