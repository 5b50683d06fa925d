CREATE TABLE IF NOT EXISTS vehicles (
    change INTEGER PRIMARY KEY AUTOINCREMENT,  -- rises with every new vehicle and correction
    id TEXT NOT NULL UNIQUE,
    revision INTEGER NOT NULL,
    time_s REAL NOT NULL,
    earliest_s REAL NOT NULL,  -- the range of time_s over all its revisions
    latest_s REAL NOT NULL,
    label TEXT NOT NULL,
    speed_kmh REAL,
    direction TEXT,
    crowded INTEGER NOT NULL,
    withdrawn INTEGER NOT NULL,
    first_vote_s REAL NOT NULL,
    own_votes TEXT NOT NULL,  -- the peaks that only it has, by which a correction finds it
    payload TEXT NOT NULL
);
-- It holds all that counting reads, so a year's report need not touch the payloads.
CREATE INDEX IF NOT EXISTS vehicles_time
    ON vehicles (time_s, withdrawn, label, direction, speed_kmh, crowded, revision);
