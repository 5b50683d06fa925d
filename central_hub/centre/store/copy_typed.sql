-- Version 2: what reports and charts read is copied out of the payload.
ALTER TABLE records ADD COLUMN withdrawn BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE records ADD COLUMN label TEXT;
ALTER TABLE records ADD COLUMN direction TEXT;
ALTER TABLE records ADD COLUMN speed_kmh REAL;
ALTER TABLE records ADD COLUMN crowded BOOLEAN;
ALTER TABLE records ADD COLUMN end_s REAL;
ALTER TABLE records ADD COLUMN count INTEGER;
ALTER TABLE records ADD COLUMN coverage REAL;
UPDATE records SET
    withdrawn = ifnull(json_extract(payload, '$.withdrawn'), FALSE),
    label = json_extract(payload, '$.label'),
    direction = json_extract(payload, '$.direction'),
    speed_kmh = json_extract(payload, '$.speed_kmh'),
    crowded = json_extract(payload, '$.crowded'),
    end_s = strftime('%s', json_extract(payload, '$.end')),
    count = json_extract(payload, '$.count'),
    coverage = json_extract(payload, '$.coverage');

-- A site's rows lie among those of all others. This holds all that a report or a chart reads.
DROP INDEX IF EXISTS records_time;
CREATE INDEX records_time ON records
    (site, record, time_s, withdrawn, label, direction, speed_kmh, crowded, end_s, count, coverage);
CREATE INDEX alerts_time ON records (time_s) WHERE record = 'alerts';
