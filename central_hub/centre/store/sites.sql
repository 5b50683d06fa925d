-- The same in SQLite and PostgreSQL.
CREATE TABLE site_states (
    site TEXT PRIMARY KEY,
    -- From the last status. The last will changes only `online`.
    online BOOLEAN NOT NULL DEFAULT FALSE,
    heard_s DOUBLE PRECISION,
    nodes INTEGER,
    nodes_well INTEGER,
    time_zone TEXT,
    latitude DOUBLE PRECISION,
    longitude DOUBLE PRECISION,
    payload TEXT,
    -- From the bins, so that the fleet page need not read those of every site.
    day_end_s DOUBLE PRECISION,
    today_count BIGINT,
    usual_count DOUBLE PRECISION,
    queue_since_s DOUBLE PRECISION,
    queue_until_s DOUBLE PRECISION
);
INSERT INTO site_states (site) SELECT DISTINCT site FROM hours;

CREATE TABLE site_faults (
    site TEXT NOT NULL,
    node TEXT NOT NULL,  -- empty for the hub itself
    reason TEXT NOT NULL,
    detail TEXT NOT NULL,
    since_s DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (site, node, reason)
);

CREATE TABLE collectors (
    id TEXT PRIMARY KEY,
    alive_s DOUBLE PRECISION NOT NULL,
    sites TEXT NOT NULL  -- those whose messages reach it, with spaces between
);
