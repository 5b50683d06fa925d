CREATE TABLE passby_format (version integer NOT NULL);
INSERT INTO passby_format VALUES (0);

-- The columns are those of copy.sql and copy_typed.sql, in an order that needs no padding.
CREATE TABLE records (
    time_s float8 NOT NULL,
    hour_s bigint NOT NULL,
    speed_kmh float8,
    end_s float8,
    coverage float8,
    count integer,
    revision integer NOT NULL,
    withdrawn boolean NOT NULL,
    crowded boolean,
    site text COLLATE "C" NOT NULL,
    record text COLLATE "C" NOT NULL,
    id text COLLATE "C" NOT NULL,
    label text,
    direction text,
    payload text NOT NULL,
    UNIQUE (site, record, id)
) PARTITION BY LIST (record);
-- So that a query of bins or alerts never reads a vehicle.
CREATE TABLE vehicle_records PARTITION OF records FOR VALUES IN ('vehicles');
CREATE TABLE bin_records PARTITION OF records FOR VALUES IN ('bins');
CREATE TABLE alert_records PARTITION OF records FOR VALUES IN ('alerts');

-- A site's rows lie among those of all others. These hold all that a report or a chart reads.
CREATE INDEX ON vehicle_records (site, time_s)
    INCLUDE (record, withdrawn, label, direction, speed_kmh, crowded);
CREATE INDEX ON bin_records (site, time_s) INCLUDE (record, end_s, count, coverage);
CREATE INDEX ON alert_records (site, time_s);
CREATE INDEX ON alert_records (time_s);
-- For users' queries by the views' `time`. Rows arrive nearly in order of time.
CREATE INDEX ON records USING brin (to_timestamp(time_s)) WITH (autosummarize = on);
-- An index can stand in for a row only after a vacuum, which by default waits for 20% growth.
ALTER TABLE vehicle_records SET (autovacuum_vacuum_insert_scale_factor = 0.01);
ALTER TABLE bin_records SET (autovacuum_vacuum_insert_scale_factor = 0.01);

-- Kept by the triggers, so that checking a site does not read years of its records.
CREATE TABLE hours (
    site text COLLATE "C", record text COLLATE "C", hour_s bigint, revisions bigint NOT NULL,
    PRIMARY KEY (site, record, hour_s)
);
CREATE FUNCTION sum_revisions() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO hours
    SELECT site, record, hour_s, TG_ARGV[0]::integer * sum(revision) FROM changed
    GROUP BY 1, 2, 3 ORDER BY 1, 2, 3
    ON CONFLICT (site, record, hour_s) DO UPDATE SET revisions = hours.revisions + excluded.revisions;
    RETURN NULL;
END $$;
CREATE TRIGGER added AFTER INSERT ON records
    REFERENCING NEW TABLE AS changed EXECUTE FUNCTION sum_revisions('1');
CREATE TRIGGER deleted AFTER DELETE ON records
    REFERENCING OLD TABLE AS changed EXECUTE FUNCTION sum_revisions('-1');
CREATE TRIGGER revised_from AFTER UPDATE ON records
    REFERENCING OLD TABLE AS changed EXECUTE FUNCTION sum_revisions('-1');
CREATE TRIGGER revised_to AFTER UPDATE ON records
    REFERENCING NEW TABLE AS changed EXECUTE FUNCTION sum_revisions('1');
