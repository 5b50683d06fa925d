-- Whether `passby verify` last passed with this lesson's models; '' for the untaught rule.
CREATE TABLE IF NOT EXISTS checks (lesson TEXT PRIMARY KEY, passed INTEGER NOT NULL);
-- Up to when the starter model of release 0.1.0 may have given the labels.
CREATE TABLE IF NOT EXISTS first_starter (until_s REAL);
