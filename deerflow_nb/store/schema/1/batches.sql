-- The latest go at each batch. The request is a fingerprint of everything that a row's result depends on.
CREATE TABLE batch_rows (
    batch TEXT NOT NULL, position INTEGER NOT NULL, request TEXT NOT NULL, run TEXT NOT NULL,
    PRIMARY KEY (batch, position));

-- Those that were cut short, and so go on when they are called again.
CREATE TABLE open_batches (batch TEXT PRIMARY KEY);
