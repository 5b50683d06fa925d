CREATE TABLE IF NOT EXISTS listening (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,  -- rises whenever the interval grows or is re-dated
    node TEXT NOT NULL,
    id TEXT NOT NULL,
    time_s REAL NOT NULL,
    former_time_s REAL,
    doubtful_boot TEXT,
    monotonic_s REAL,
    duration_s REAL NOT NULL,
    queue INTEGER NOT NULL DEFAULT 0,  -- 1 in a queue, and 2 while the traffic is masked
    UNIQUE (node, id)
);
CREATE INDEX IF NOT EXISTS listening_time ON listening (time_s);
CREATE INDEX IF NOT EXISTS listening_in_doubt ON listening (node, doubtful_boot, monotonic_s)
    WHERE doubtful_boot IS NOT NULL;
CREATE INDEX IF NOT EXISTS listening_queues ON listening (seq) WHERE queue;
-- The dates of these boots rest on a hub whose own clock was not set.
CREATE TABLE IF NOT EXISTS guessed_boots (
    node TEXT NOT NULL, boot TEXT NOT NULL, PRIMARY KEY (node, boot)
);
