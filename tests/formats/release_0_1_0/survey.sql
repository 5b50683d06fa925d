PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE boots (
    id INTEGER PRIMARY KEY, name TEXT UNIQUE, epoch_s REAL, clock_set INTEGER
);
INSERT INTO "boots" VALUES(1,'ecf894e2-432f-4564-867d-a17e0c2fe1f5',1.79888866241195464132e+09,0);
CREATE TABLE observed (
    boot INTEGER, start_s REAL, end_s REAL, PRIMARY KEY (boot, start_s)
) WITHOUT ROWID;
INSERT INTO "observed" VALUES(1,-1.66241195507932434339e+03,-1.26241195507932434344e+03);
CREATE TABLE passes (boot INTEGER, time_s REAL, label TEXT);
INSERT INTO "passes" VALUES(1,-1654.658,'heavy');
INSERT INTO "passes" VALUES(1,-1632.881,'light');
INSERT INTO "passes" VALUES(1,-1623.504,'heavy');
INSERT INTO "passes" VALUES(1,-1592.647,'heavy');
INSERT INTO "passes" VALUES(1,-1582.671,'light');
INSERT INTO "passes" VALUES(1,-1576.688,'light');
INSERT INTO "passes" VALUES(1,-1568.497,'heavy');
INSERT INTO "passes" VALUES(1,-1557.308,'heavy');
INSERT INTO "passes" VALUES(1,-1532.249,'light');
INSERT INTO "passes" VALUES(1,-1525.545,'heavy');
INSERT INTO "passes" VALUES(1,-1508.779,'heavy');
INSERT INTO "passes" VALUES(1,-1481.705,'light');
INSERT INTO "passes" VALUES(1,-1477.312,'light');
INSERT INTO "passes" VALUES(1,-1462.137,'heavy');
INSERT INTO "passes" VALUES(1,-1444.04,'light');
INSERT INTO "passes" VALUES(1,-1436.657,'heavy');
INSERT INTO "passes" VALUES(1,-1416.549,'light');
INSERT INTO "passes" VALUES(1,-1394.885,'light');
INSERT INTO "passes" VALUES(1,-1372.597,'light');
INSERT INTO "passes" VALUES(1,-1366.673,'light');
INSERT INTO "passes" VALUES(1,-1355.898,'light');
INSERT INTO "passes" VALUES(1,-1342.778,'heavy');
INSERT INTO "passes" VALUES(1,-1330.162,'light');
INSERT INTO "passes" VALUES(1,-1316.391,'heavy');
INSERT INTO "passes" VALUES(1,-1301.34,'heavy');
INSERT INTO "passes" VALUES(1,-1287.844,'light');
INSERT INTO "passes" VALUES(1,-1278.041,'light');
INSERT INTO "passes" VALUES(1,-1267.465,'heavy');
CREATE INDEX passes_of_boot ON passes (boot);
COMMIT;
