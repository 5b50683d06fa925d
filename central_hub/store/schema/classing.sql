-- Whether `passby verify` last passed with this lesson's models; '' for the untaught rule.
CREATE TABLE IF NOT EXISTS checks (lesson TEXT PRIMARY KEY, passed INTEGER NOT NULL);
-- Up to when the starter model of release 0.1.0 may have given the labels.
CREATE TABLE IF NOT EXISTS first_starter (until_s REAL);
-- What `passby verify` tallied from this time, and the site's own estimate of the same vehicles.
CREATE TABLE IF NOT EXISTS count_checks (
    time_s REAL PRIMARY KEY, lesson TEXT NOT NULL, tallied INTEGER NOT NULL, estimated REAL NOT NULL
);
