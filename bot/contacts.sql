-- name: remember
INSERT INTO chat_account AS known (platform, address, sender, place)
SELECT %(platform)s, address, %(sender)s, %(place)s FROM unnest(%(addresses)s::text[]) AS address ORDER BY address
ON CONFLICT (platform, address) DO UPDATE SET sender = excluded.sender, place = excluded.place
WHERE (known.sender, known.place) <> (excluded.sender, excluded.place);

-- name: account
SELECT sender, place FROM chat_account WHERE platform = %(platform)s AND address = %(address)s;

-- name: remember_channel
-- Without the id of the person who wrote there.
INSERT INTO experts_channel (platform, channel, place) VALUES (%(platform)s, %(channel)s, %(place)s - 'object')
ON CONFLICT (platform, channel) DO UPDATE SET place = excluded.place;

-- name: channel
SELECT place FROM experts_channel WHERE platform = %(platform)s AND channel = %(channel)s;
