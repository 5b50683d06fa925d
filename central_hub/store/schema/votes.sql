CREATE TABLE IF NOT EXISTS votes (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,  -- rises on arrival, and again on re-dating
    node TEXT NOT NULL,
    id TEXT NOT NULL,
    time_s REAL NOT NULL,
    former_time_s REAL,  -- where it stood before it was re-dated
    doubtful_boot TEXT,  -- names the node's boot clock for as long as the date is in doubt
    monotonic_s REAL,
    payload TEXT NOT NULL,
    UNIQUE (node, id)
);
CREATE INDEX IF NOT EXISTS votes_time ON votes (time_s);
CREATE INDEX IF NOT EXISTS votes_in_doubt ON votes (node, doubtful_boot, monotonic_s)
    WHERE doubtful_boot IS NOT NULL;
