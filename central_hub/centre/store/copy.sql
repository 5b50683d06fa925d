-- Version 1, without its index and views. A new file gets the later versions' steps too.
CREATE TABLE IF NOT EXISTS records (
    site TEXT NOT NULL,
    record TEXT NOT NULL,  -- 'vehicles', 'bins' or 'alerts'
    id TEXT NOT NULL,  -- a vehicle's id, or a bin's start
    time_s REAL NOT NULL,
    hour_s INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    payload TEXT NOT NULL,
    UNIQUE (site, record, id)
);

-- Kept by the triggers, so that checking a site does not read years of its records.
CREATE TABLE IF NOT EXISTS hours (
    site TEXT, record TEXT, hour_s INTEGER, revisions INTEGER NOT NULL,
    PRIMARY KEY (site, record, hour_s)
) WITHOUT ROWID;
CREATE TRIGGER IF NOT EXISTS record_added AFTER INSERT ON records BEGIN
    INSERT INTO hours VALUES (new.site, new.record, new.hour_s, new.revision)
        ON CONFLICT DO UPDATE SET revisions = revisions + excluded.revisions;
END;
CREATE TRIGGER IF NOT EXISTS record_deleted AFTER DELETE ON records BEGIN
    UPDATE hours SET revisions = revisions - old.revision
        WHERE site = old.site AND record = old.record AND hour_s = old.hour_s;
END;
CREATE TRIGGER IF NOT EXISTS record_revised AFTER UPDATE ON records BEGIN
    INSERT INTO hours VALUES
        (old.site, old.record, old.hour_s, -old.revision),
        (new.site, new.record, new.hour_s, new.revision)
        ON CONFLICT DO UPDATE SET revisions = revisions + excluded.revisions;
END;
