CREATE TABLE IF NOT EXISTS taps (
    tally TEXT NOT NULL,
    number INTEGER NOT NULL,
    time_s REAL NOT NULL,
    label TEXT NOT NULL,
    direction TEXT,
    undone INTEGER NOT NULL,  -- it stays, so that a late copy cannot bring the tap back
    PRIMARY KEY (tally, number)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS tally_standings (tally TEXT PRIMARY KEY, standing TEXT NOT NULL);

CREATE TABLE IF NOT EXISTS lessons (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    latest_tally TEXT NOT NULL,  -- its vehicles are the ones that nodes test on
    fallbacks TEXT NOT NULL,
    withdrawn INTEGER NOT NULL DEFAULT 0,
    refused INTEGER NOT NULL DEFAULT 0,  -- withdrawn by the nodes, and not by a person
    time_s REAL,  -- this and the rest are null for a lesson of release 0.1.0
    taps INTEGER,
    digest TEXT  -- of all that it teaches
);
CREATE TABLE IF NOT EXISTS lesson_outcomes (
    lesson TEXT NOT NULL, node TEXT NOT NULL, outcome TEXT NOT NULL, PRIMARY KEY (lesson, node)
);
CREATE TABLE IF NOT EXISTS lesson_passes (
    lesson TEXT NOT NULL,
    node TEXT NOT NULL,
    vote TEXT NOT NULL,
    time_s INTEGER NOT NULL,
    label TEXT NOT NULL,
    PRIMARY KEY (lesson, node, vote)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS lesson_times (
    lesson TEXT NOT NULL, node TEXT NOT NULL, passed_s TEXT NOT NULL, PRIMARY KEY (lesson, node)
);
-- The intervals that any lesson has used. Verification must leave them out.
CREATE TABLE IF NOT EXISTS taught_spans (start_s REAL, end_s REAL, PRIMARY KEY (start_s, end_s));

CREATE TABLE IF NOT EXISTS labelled_energies (
    node TEXT NOT NULL,
    vote TEXT NOT NULL,
    energies BLOB,  -- as the node packed them; null if it no longer had them
    PRIMARY KEY (node, vote)
);
CREATE TABLE IF NOT EXISTS node_progress (node TEXT PRIMARY KEY, payload TEXT NOT NULL);
