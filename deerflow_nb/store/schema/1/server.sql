-- For search: each title and question, case-folded, since SQLite folds only ASCII.
ALTER TABLE threads ADD COLUMN words TEXT NOT NULL DEFAULT '';
ALTER TABLE turns ADD COLUMN asked TEXT NOT NULL DEFAULT '';

CREATE INDEX runs_by_status ON runs (status);
