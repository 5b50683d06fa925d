CREATE TABLE backup_of(site);
INSERT INTO "backup_of" VALUES('ramp-7');
