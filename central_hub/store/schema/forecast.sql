-- The latest forecast only, as it was published.
CREATE TABLE IF NOT EXISTS forecast (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    message TEXT NOT NULL
);
