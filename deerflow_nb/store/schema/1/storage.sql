-- Blobs, where the database is not on this machine. The size is -1 until every chunk is there.
CREATE TABLE stored_files (digest TEXT PRIMARY KEY, size BIGINT NOT NULL, used DOUBLE PRECISION NOT NULL);
CREATE TABLE stored_chunks (
    digest TEXT NOT NULL, seq INTEGER NOT NULL, content BLOB NOT NULL, PRIMARY KEY (digest, seq));

-- What pruning read in a run's first so many events, so that it reads each log once.
CREATE TABLE run_summaries (run TEXT PRIMARY KEY, events INTEGER NOT NULL, summary TEXT NOT NULL);

CREATE TABLE chores (name TEXT PRIMARY KEY, done DOUBLE PRECISION NOT NULL);

-- Fingerprints of what `database copy` brought here, and of how it was then.
CREATE TABLE copied (item TEXT PRIMARY KEY, content TEXT NOT NULL);
