-- Schema changes, roles, and how the server describes them.
CREATE TYPE zone (name text)
CREATE TYPE address (zone frozen<zone>, "Lines" frozen<list<text>>)
CREATE TABLE "Ledger" (a int, b int, "Seq" int, s text STATIC, home address, v int, PRIMARY KEY ((a, b), "Seq"))
    WITH CLUSTERING ORDER BY ("Seq" DESC) AND comment = 'it''s; AND more' AND cdc = {'enabled': true, 'postimage': true, 'ttl': 7200}
    AND tombstone_gc = {'mode': 'immediate'} AND per_partition_rate_limit = {'max_writes_per_second': 500}
CREATE TABLE plain (k int PRIMARY KEY, gone text, again int, v int, w int, m map<int, int>)
ALTER TABLE plain DROP gone
ALTER TABLE plain DROP again
ALTER TABLE plain ADD again int
CREATE INDEX by_w ON plain (w)
CREATE INDEX "ByKey" ON plain (keys(m))
CREATE MATERIALIZED VIEW by_v AS SELECT k, v FROM plain WHERE v IS NOT NULL AND k IS NOT NULL PRIMARY KEY (v, k)
CREATE TABLE whole (k int, "C" int, v int, PRIMARY KEY (k, "C"))
CREATE MATERIALIZED VIEW "Everything" AS SELECT * FROM whole WHERE "C" IS NOT NULL AND k IS NOT NULL AND "C" > 0 PRIMARY KEY ("C", k)
CREATE TABLE local (k int, c int, "Mixed" int, PRIMARY KEY (k, c))
CREATE INDEX in_partition ON local ((k), "Mixed")
CREATE TABLE tally (k int PRIMARY KEY, n counter)
CREATE TABLE was_logged (k int PRIMARY KEY, v int) WITH cdc = {'enabled': true} AND per_partition_rate_limit = {'max_writes_per_second': 5}
ALTER TABLE was_logged WITH cdc = {'enabled': false} AND per_partition_rate_limit = {}
INSERT INTO was_logged (k, v) VALUES (1, 1) USING TIMESTAMP 1
CREATE TABLE changing (k int PRIMARY KEY, v int, old int) WITH cdc = {'enabled': true}
INSERT INTO changing (k, v, old) VALUES (1, 1, 1)
ALTER TABLE changing ADD tags set<int>
ALTER TABLE changing DROP old
UPDATE changing SET tags = {1} WHERE k = 1
SELECT * FROM changing
SELECT table_name, column_name, kind, position, clustering_order, type FROM system_schema.columns WHERE keyspace_name = 'messina_recording'
    AND table_name IN ('Ledger', 'Ledger_scylla_cdc_log', 'changing_scylla_cdc_log', 'plain', 'by_v')
SELECT table_name, column_name, type FROM system_schema.dropped_columns WHERE keyspace_name = 'messina_recording'
SELECT toUnixTimestamp(dropped_time) FROM system_schema.dropped_columns WHERE keyspace_name = 'messina_recording'
SELECT type_name, field_names, field_types FROM system_schema.types WHERE keyspace_name = 'messina_recording'
SELECT table_name, index_name FROM system_schema.indexes WHERE keyspace_name = 'messina_recording'
SELECT table_name FROM system_schema.tables WHERE keyspace_name = 'messina_recording'
SELECT view_name, base_table_name, include_all_columns FROM system_schema.views WHERE keyspace_name = 'messina_recording'
DESCRIBE KEYSPACE messina_recording WITH INTERNALS

CREATE ROLE messina_recording_app WITH PASSWORD = 'only for a recording' AND LOGIN = true
CREATE ROLE "messina_recording Readers"
GRANT "messina_recording Readers" TO messina_recording_app
GRANT SELECT ON KEYSPACE messina_recording TO "messina_recording Readers"
GRANT MODIFY ON "Ledger" TO messina_recording_app
GRANT DESCRIBE ON ALL ROLES TO messina_recording_app
GRANT ALTER ON ROLE "messina_recording Readers" TO messina_recording_app
LIST ALL PERMISSIONS OF messina_recording_app NORECURSIVE
CREATE SERVICE LEVEL messina_recording_level WITH TIMEOUT = 1500ms AND WORKLOAD_TYPE = 'batch'
ATTACH SERVICE LEVEL messina_recording_level TO messina_recording_app
