-- Personal tokens. Backups leave the rows out, so that a restore cannot bring back a token that was revoked.
CREATE TABLE token (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    digest bytea NOT NULL UNIQUE,
    -- The account that it stands for: see core/access/audience.py.
    person text NOT NULL,
    guest boolean NOT NULL,
    aliases text[] NOT NULL,
    name text NOT NULL,
    -- If its holder asked the bot for it: on which platform, and their id there.
    platform text,
    sender text,
    created timestamptz NOT NULL DEFAULT now(),
    expires timestamptz,
    last_used timestamptz
);

-- The whole documents that count towards a person's hourly cap.
CREATE TABLE taken_document (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    person text NOT NULL,
    reference text NOT NULL,
    taken timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON taken_document (person, taken);

-- Whoever signs in to the API is a guest there too if Slack says so.
CREATE INDEX ON slack_profile (lower(account));
