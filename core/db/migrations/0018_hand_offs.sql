-- Where a question was asked, if others read along, so that an expert can reply there. It is cleared with the text.
ALTER TABLE question ADD thread jsonb;

-- A question for experts. It starts as a draft, which fixes who will get it, and has no text until the asker agrees.
CREATE TABLE hand_off (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    platform text NOT NULL,
    -- The command line stores no question, so there it is the question's entry in the audit log.
    question_id bigint REFERENCES question ON DELETE CASCADE,
    entry_id bigint,
    -- The asker's address, their id on the platform, and what a direct message to them needs.
    asker text NOT NULL,
    account text NOT NULL,
    route jsonb NOT NULL,
    -- Who may reply. They get the question in the channel if there is one, and otherwise by direct message.
    people text[] NOT NULL,
    channel text,
    channel_name text,
    -- The thread in which a reply may be posted, and who reads it, in the words that the expert is shown.
    thread jsonb,
    thread_readers text,
    is_thread_allowed boolean NOT NULL DEFAULT false,
    drafted timestamptz NOT NULL DEFAULT now(),
    text text,
    -- When the asker agreed, and the message in the inbox that delivers it.
    sent timestamptz,
    sent_by bigint,
    -- Those of the people who have it, those who cannot answer it, and its thread in their channel.
    reached text[] NOT NULL DEFAULT '{}',
    passed text[] NOT NULL DEFAULT '{}',
    channel_thread jsonb,
    -- The last notice that was queued: see bot/hand_off/notices.sql.
    notice text,
    noticed timestamptz
);
CREATE INDEX ON hand_off (question_id);
CREATE INDEX ON hand_off (asker);

CREATE TABLE hand_off_reply (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    hand_off_id bigint NOT NULL REFERENCES hand_off ON DELETE CASCADE,
    expert text NOT NULL,
    -- Of the text, so that a second click on "Send" repeats nothing.
    digest bytea NOT NULL,
    -- Only on the command line, where it waits for the asker.
    text text,
    -- The message in the inbox that delivers it, and the steps that are done.
    sent_by bigint,
    done text[] NOT NULL DEFAULT '{}',
    UNIQUE (hand_off_id, expert, digest)
);
