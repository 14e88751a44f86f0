-- What the server refuses, beside near misses that it takes.
CREATE TYPE address (city text, zip int)
CREATE TABLE t (k int, c int, s int STATIC, v int, tags set<int>, l list<int>, m map<int, int>, f frozen<set<int>>, u address,
    PRIMARY KEY (k, c)) WITH cdc = {'enabled': true}
CREATE TABLE plain (k int, c int, v int, w int, x text, PRIMARY KEY (k, c))

-- CDC
INSERT INTO t (k, c) VALUES (1, 1) USING TIMESTAMP $now+600000000
INSERT INTO t (k, c) VALUES (1, 1) USING TIMESTAMP 1
CREATE TABLE tally (k int PRIMARY KEY, n counter) WITH cdc = {'enabled': true}
ALTER TABLE t WITH cdc = true
ALTER TABLE t WITH cdc = {'ttl': 5}
ALTER TABLE t WITH cdc = {'enable': true}
ALTER TABLE t WITH cdc = {'enabled': true, 'ttl': -1}
ALTER TABLE t WITH cdc = {'enabled': true, 'preimage': 'some'}
ALTER TABLE t WITH cdc = {'enabled': true, 'delta': 'off'}
-- 6.2 takes these two, and then crashes on a write to that table. So none is made.
CREATE TABLE unwritten (k int PRIMARY KEY, v int) WITH cdc = {'enabled': true}
ALTER TABLE unwritten_scylla_cdc_log ADD x int
ALTER TABLE unwritten_scylla_cdc_log DROP v
ALTER TABLE t_scylla_cdc_log WITH cdc = {'enabled': true}
DROP TABLE t_scylla_cdc_log
CREATE MATERIALIZED VIEW of_log AS SELECT * FROM t_scylla_cdc_log WHERE "cdc$stream_id" IS NOT NULL AND "cdc$time" IS NOT NULL
    AND "cdc$batch_seq_no" IS NOT NULL PRIMARY KEY ("cdc$time", "cdc$stream_id", "cdc$batch_seq_no")

-- Reads
SELECT WRITETIME(tags) FROM t
SELECT TTL(m) FROM t
SELECT WRITETIME(u) FROM t
SELECT WRITETIME(f) AS written FROM t
SELECT WRITETIME(k) FROM t
SELECT MAXWRITETIME(v) FROM t
SELECT m[1] FROM t
SELECT m[1..2] FROM t
SELECT v + 1 FROM t
SELECT abs(v) FROM t
SELECT collection_count(tags) FROM t
SELECT mask_null(v) FROM t
SELECT to_timestamp(now()) FROM t
SELECT toUnixTimestamp(now()) AS time FROM t
SELECT k FROM t BYPASS CACHE USING TIMEOUT 5s
SELECT k FROM t USING TIMEOUT 5s BYPASS CACHE
SELECT k FROM t USING TIMEOUT 5
SELECT k FROM t WHERE v = 1
SELECT k FROM t WHERE k IN ($100)
SELECT k FROM t WHERE k IN ($101)
SELECT k FROM t WHERE k = 1 AND c IN ($101)
SELECT k FROM t WHERE k IN ($100) AND c = 1 PER PARTITION LIMIT 1
SELECT k FROM t WHERE token(k) > -9223372036854775808 AND token(k) <= 0
SELECT * FROM system_views.clients
SELECT * FROM system_virtual_schema.keyspaces

-- Writes
INSERT INTO plain (k, c) VALUES (1, null)
INSERT INTO plain (k, c) VALUES (1, 1) USING TTL -1
INSERT INTO plain (k, c) VALUES (1, 1) USING TTL 630720001
INSERT INTO plain (k, c) VALUES (1, 1) USING TIMESTAMP $now+864000000000
INSERT INTO plain (k, c) VALUES (1, 1) USING TIMESTAMP -9223372036854775808
INSERT INTO plain (k, c) VALUES (1, 1) IF NOT EXISTS USING TIMESTAMP 1
INSERT INTO plain (k, c, v) VALUES (1, 1, 1 + 1)
INSERT INTO plain (k, c, x) VALUES (1, 1, blobAsText(0xff))
UPDATE plain SET v += 1 WHERE k = 1 AND c = 1
UPDATE plain SET v = 1 WHERE k IN ($101) AND c = 1
UPDATE t SET l[5] = 1 WHERE k = 1 AND c = 1
UPDATE t SET tags = {1}, tags = tags + {2} WHERE k = 1 AND c = 1
DELETE v FROM t WHERE k = 1 AND c > 1
BEGIN BATCH UPDATE plain SET v = 1 WHERE k = 1 AND c = 1 IF v = 0; UPDATE plain SET v = 1 WHERE k = 2 AND c = 1; APPLY BATCH
TRUNCATE plain USING TIMEOUT 60s

-- Schema
ALTER TABLE t WITH read_repair = 'NONE'
ALTER TABLE t WITH compaction = {'class': 'UnifiedCompactionStrategy'}
ALTER TABLE t WITH compression = {'class': 'LZ4Compressor'}
ALTER TABLE t WITH caching = {'no_such': 'ALL'}
ALTER TABLE t WITH speculative_retry = 'MAX(99p,50ms)'
ALTER TABLE t WITH tombstone_gc = {'mode': 'off'}
ALTER TABLE t WITH tombstone_gc = {'mode': 'repair'}
ALTER TABLE t WITH per_partition_rate_limit = {'max_writes': 5}
ALTER TABLE IF EXISTS absent ADD x int
ALTER TABLE t ADD IF NOT EXISTS v int
ALTER TABLE t DROP IF EXISTS absent
ALTER TABLE t ADD secret text MASKED WITH DEFAULT
ALTER TYPE address ADD IF NOT EXISTS zip int
ALTER KEYSPACE IF EXISTS absent WITH durable_writes = true
CREATE TABLE t (k int PRIMARY KEY)
CREATE TABLE a_name_of_forty_nine_characters_which_is_too_long (k int PRIMARY KEY)
CREATE TABLE vectors (k int PRIMARY KEY, v vector<float, 2>)
CREATE TABLE nested (k int PRIMARY KEY, v list<list<int>>)
CREATE TABLE durations (k duration PRIMARY KEY)
CREATE TABLE descending (k blob, c blob, PRIMARY KEY (k, c)) WITH CLUSTERING ORDER BY (c DESC)
INSERT INTO descending (k, c) VALUES (0x01, 0x02)
INSERT INTO descending (k, c) VALUES (0x01, (blob)0x02)
SELECT * FROM descending WHERE k = 0x01 AND c >= 0x02
SELECT * FROM descending WHERE k = 0x01 AND c >= (blob)0x02
CREATE INDEX attached ON plain (w) USING 'sai'
CREATE TRIGGER pull ON plain USING 'Trigger'
CREATE MATERIALIZED VIEW lax AS SELECT k, c, v FROM plain WHERE k IS NOT NULL AND c IS NOT NULL PRIMARY KEY (v, k, c)
CREATE MATERIALIZED VIEW strict AS SELECT k, c, v FROM plain WHERE k IS NOT NULL AND c IS NOT NULL AND v IS NOT NULL
    PRIMARY KEY (c, k)
CREATE MATERIALIZED VIEW by_v AS SELECT k, c, v FROM plain WHERE k IS NOT NULL AND c IS NOT NULL AND v IS NOT NULL
    PRIMARY KEY (v, k, c)
ALTER TABLE plain DROP v
DROP TABLE plain
INSERT INTO by_v (k, c, v) VALUES (1, 1, 1)
TRUNCATE by_v
DROP TYPE address
ALTER KEYSPACE messina_recording WITH tablets = {'enabled': true}
ALTER KEYSPACE messina_recording WITH tablets = {'enabled': False}
CREATE ROLE messina_recording_hashed WITH HASHED PASSWORD = '$6$salt$hash'
CREATE ROLE messina_recording_placed WITH ACCESS TO ALL DATACENTERS
