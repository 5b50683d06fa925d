CREATE TABLE IF NOT EXISTS congestion (
    node TEXT NOT NULL,
    id TEXT NOT NULL,
    start_s REAL NOT NULL,
    duration_s REAL NOT NULL,
    level TEXT NOT NULL,
    congested INTEGER,
    problem TEXT,
    UNIQUE (node, id)
);
CREATE INDEX IF NOT EXISTS congestion_time ON congestion (start_s);
