-- The vector that an embedding server's model first gave for one fixed sentence. It shows if the model is swapped.
CREATE TABLE embedder_fingerprint (
    model text PRIMARY KEY,
    vector real[] NOT NULL
);
GRANT SELECT ON embedder_fingerprint TO refdesk_reader;
