-- The job is JSON. No next_at: nothing is to come. Planned is what the clock said when next_at was set.
CREATE TABLE schedules (
    id TEXT PRIMARY KEY, folder TEXT NOT NULL, name TEXT NOT NULL, job TEXT NOT NULL, next_at DOUBLE PRECISION,
    planned DOUBLE PRECISION NOT NULL, paused TEXT NOT NULL, failures INTEGER NOT NULL, UNIQUE (folder, name));

-- Position gives the order, which a clock that may be set back cannot. The outcome is JSON.
CREATE TABLE firings (
    id TEXT PRIMARY KEY, schedule TEXT NOT NULL, position BIGINT NOT NULL, due DOUBLE PRECISION NOT NULL,
    cause TEXT NOT NULL, status TEXT NOT NULL, started DOUBLE PRECISION, ended DOUBLE PRECISION,
    outcome TEXT NOT NULL, UNIQUE (schedule, due));
CREATE INDEX firings_by_status ON firings (status);

-- The runs of each schedule's last completed firing. The next one builds on them, so they are never pruned.
CREATE TABLE schedule_runs (schedule TEXT NOT NULL, kept_run TEXT NOT NULL, PRIMARY KEY (schedule, kept_run));
