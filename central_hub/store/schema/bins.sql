CREATE TABLE IF NOT EXISTS bins (
    change INTEGER PRIMARY KEY AUTOINCREMENT,  -- rises with every new bin and revision
    start_s INTEGER NOT NULL UNIQUE,
    end_s INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    final INTEGER NOT NULL,
    count INTEGER,
    coverage REAL NOT NULL,
    classes TEXT NOT NULL,  -- JSON: the count of each label
    payload TEXT NOT NULL,
    queue_share REAL,
    estimate INTEGER,
    crowded INTEGER
);
CREATE INDEX IF NOT EXISTS bins_provisional ON bins (end_s) WHERE NOT final;
-- Minutes since the epoch whose bin is to be counted again.
CREATE TABLE IF NOT EXISTS stale_minutes (minute INTEGER PRIMARY KEY);
CREATE TABLE IF NOT EXISTS binning (
    only INTEGER PRIMARY KEY CHECK (only = 1),
    listening_seq INTEGER NOT NULL,  -- of the last listening interval read
    minute INTEGER NOT NULL  -- of the hub's clock at that moment
);
