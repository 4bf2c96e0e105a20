CREATE TABLE threads (
    id TEXT PRIMARY KEY, title TEXT NOT NULL, folder TEXT NOT NULL, notebook TEXT NOT NULL,
    goal TEXT NOT NULL DEFAULT '', created DOUBLE PRECISION NOT NULL, updated DOUBLE PRECISION NOT NULL,
    archived INTEGER NOT NULL DEFAULT 0);
CREATE INDEX threads_by_update ON threads (updated);
CREATE INDEX threads_by_notebook ON threads (notebook);

CREATE TABLE turns (
    thread TEXT NOT NULL, position INTEGER NOT NULL, cell TEXT NOT NULL, run TEXT NOT NULL,
    at DOUBLE PRECISION NOT NULL, PRIMARY KEY (thread, position));
CREATE INDEX turns_by_cell ON turns (cell);
CREATE INDEX turns_by_run ON turns (run);

CREATE TABLE runs (
    id TEXT PRIMARY KEY, thread TEXT NOT NULL, question TEXT NOT NULL, status TEXT NOT NULL,
    started DOUBLE PRECISION NOT NULL);
CREATE INDEX runs_by_question ON runs (question);
CREATE INDEX runs_by_thread ON runs (thread);
CREATE INDEX runs_by_start ON runs (started);

CREATE TABLE events (run TEXT NOT NULL, seq INTEGER NOT NULL, body TEXT NOT NULL, PRIMARY KEY (run, seq));

CREATE TABLE exports (path TEXT PRIMARY KEY, digest TEXT NOT NULL, owner TEXT NOT NULL);

-- What other processes ask of a run: with no question, to stop.
CREATE TABLE commands (run TEXT NOT NULL, question TEXT NOT NULL, reply TEXT, PRIMARY KEY (run, question));
