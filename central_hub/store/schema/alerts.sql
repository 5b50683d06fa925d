CREATE TABLE IF NOT EXISTS alerts (
    id TEXT PRIMARY KEY,
    time_s REAL NOT NULL,
    withdrawn INTEGER NOT NULL,
    payload TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS alerts_time ON alerts (time_s);
CREATE TABLE IF NOT EXISTS alerts_progress (
    only_row INTEGER PRIMARY KEY CHECK (only_row = 1),
    change INTEGER NOT NULL  -- vehicles up to this one have been checked
);
