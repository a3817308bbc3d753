ALTER TABLE verified_answer
    -- Whether the review in `review_asked_for` went to the admins, and the inbox's message that holds the lease.
    ADD review_asked_admins boolean NOT NULL DEFAULT false,
    ADD review_claimant bigint;

ALTER TABLE reply
    -- The buttons for approving a reply carry this, so that only someone who saw the reply can name it.
    ADD token uuid,
    -- Its text, encrypted under the passages that it drew on: see core/verified/approval.py.
    ADD sealed bytea;
-- Set apart, so that the table is not rewritten.
ALTER TABLE reply ALTER token SET DEFAULT gen_random_uuid();
CREATE INDEX sealed_replies ON reply (question_id) WHERE sealed IS NOT NULL;

-- A group of unanswered questions that an expert was offered to answer, by their entries in the audit log.
CREATE TABLE gap (
    token uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    entries bigint[] NOT NULL,
    offered timestamptz NOT NULL DEFAULT now()
);

-- The verified answer that was written for an unanswered question.
CREATE TABLE answered_gap (
    entry_id bigint NOT NULL REFERENCES audit ON DELETE CASCADE,
    answer_id integer NOT NULL REFERENCES verified_answer ON DELETE CASCADE,
    PRIMARY KEY (entry_id, answer_id)
);
CREATE INDEX ON answered_gap (answer_id);

-- Someone who wants to be told when a question is answered.
CREATE TABLE subscription (
    question_id bigint NOT NULL REFERENCES question ON DELETE CASCADE,
    address text NOT NULL,
    platform text NOT NULL,
    subscribed timestamptz NOT NULL DEFAULT now(),
    -- When an answer was last looked for, and what `verified_vectors_version` held then.
    checked timestamptz NOT NULL DEFAULT '-infinity',
    version uuid,
    PRIMARY KEY (question_id, address)
);
CREATE INDEX ON subscription (platform, address);
