-- A row of `spans` is one fusion window. `ledger` is how far fusion has read the votes.
CREATE TABLE IF NOT EXISTS spans (
    start_s INTEGER PRIMARY KEY,
    stale INTEGER NOT NULL DEFAULT 1,  -- something it depends on has changed
    due_s REAL,  -- when a vehicle that it holds back will have left the site
    summary TEXT,
    crowded INTEGER NOT NULL DEFAULT 0,
    touched_s REAL,  -- on the clock `ledger.run_s`; null once its votes are deleted
    sealed INTEGER NOT NULL DEFAULT 0,
    kept_seq INTEGER,  -- the votes up to this one made vehicles that are kept as they are
    deaf TEXT  -- the ids of the deaf nodes, with spaces between; null if it holds no votes
);
CREATE INDEX IF NOT EXISTS spans_open ON spans (start_s) WHERE stale OR due_s IS NOT NULL;
CREATE INDEX IF NOT EXISTS spans_touched ON spans (touched_s) WHERE touched_s IS NOT NULL;
CREATE INDEX IF NOT EXISTS spans_crowded ON spans (start_s) WHERE crowded;
CREATE INDEX IF NOT EXISTS spans_deaf ON spans (start_s) WHERE deaf != '';
CREATE TABLE IF NOT EXISTS ledger (
    only INTEGER PRIMARY KEY CHECK (only = 1),
    seq INTEGER NOT NULL,  -- of the last vote read
    clock_s REAL NOT NULL,  -- the hub's clock at that moment
    run_s REAL NOT NULL  -- time spent counting, which no step of the clock can advance far
);
