-- A copy of each past hour's vehicles as one array, which reads twenty times faster than rows.
CREATE TABLE IF NOT EXISTS packed_hours (
    hour INTEGER PRIMARY KEY,  -- since the epoch
    labels TEXT NOT NULL,
    vehicles BLOB NOT NULL
);
-- What was derived from a vehicle goes out of date in the transaction that changes it, both at
-- its new time and at its former one. So does the vehicle behind it, for up to FREE_HEADWAY_S.
CREATE TRIGGER IF NOT EXISTS vehicle_changes BEFORE INSERT ON vehicles BEGIN
    DELETE FROM packed_hours WHERE hour IN (
        CAST(new.time_s / 3600 AS INTEGER),
        (SELECT CAST(time_s / 3600 AS INTEGER) FROM vehicles WHERE id = new.id)
    );
    INSERT OR IGNORE INTO stale_minutes
    SELECT CAST((time_s + behind_s) / 60 AS INTEGER)
    FROM (SELECT new.time_s AS time_s UNION ALL SELECT time_s FROM vehicles WHERE id = new.id),
        (SELECT 0 AS behind_s UNION ALL SELECT 5);
END;
