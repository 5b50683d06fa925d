-- Each layout holds until the next. A new fusion also begins a row.
CREATE TABLE IF NOT EXISTS layouts (
    from_s INTEGER PRIMARY KEY,
    layout TEXT,  -- JSON; null for time before layouts were kept, until a hub has started
    fusion INTEGER NOT NULL,  -- the version that first counted this time
    kept_change INTEGER NOT NULL  -- its vehicles up to this `change` are never revised
);
