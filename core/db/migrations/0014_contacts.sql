-- Now of everyone who has written to the bot, since an expert or a page's owner must be reached too.
ALTER TABLE admin_account RENAME TO chat_account;

-- Where the bot was last mentioned in each experts' channel. A Teams channel's id does not tell its team.
CREATE TABLE experts_channel (
    platform text NOT NULL,
    channel text NOT NULL,
    place jsonb NOT NULL,
    PRIMARY KEY (platform, channel)
);
