- {run: 'CREATE TYPE address (city text, zip int)'}
- {run: 'CREATE TABLE t (k int, c int, s int STATIC, v int, tags set<int>, l list<int>, m map<int, int>, f frozen<set<int>>, u address, PRIMARY KEY (k, c)) WITH cdc = {''enabled'': true}'}
- {run: 'CREATE TABLE plain (k int, c int, v int, w int, x text, PRIMARY KEY (k, c))'}
- {run: 'INSERT INTO t (k, c) VALUES (1, 1) USING TIMESTAMP $now+600000000', refused: InvalidRequest, message: 'cdc: attempted to get a stream "from the future"'}
- {run: 'INSERT INTO t (k, c) VALUES (1, 1) USING TIMESTAMP 1', refused: InvalidRequest, message: 'cdc: attempted to get a stream "from the past"'}
- {run: 'CREATE TABLE tally (k int PRIMARY KEY, n counter) WITH cdc = {''enabled'': true}', refused: InvalidRequest, message: Cannot create CDC log for table messina_recording.tally}
- {run: ALTER TABLE t WITH cdc = true, refused: ServerError, message: Cannot create cdc info from string}
- {run: 'ALTER TABLE t WITH cdc = {''ttl'': 5}', refused: InvalidRequest, message: Altering CDC options requires specifying "enabled" flag}
- {run: 'ALTER TABLE t WITH cdc = {''enable'': true}', refused: ConfigurationException, message: 'Invalid CDC option: enable'}
- {run: 'ALTER TABLE t WITH cdc = {''enabled'': true, ''ttl'': -1}', refused: ConfigurationException, message: 'Invalid CDC option: ttl must be >= 0'}
- {run: 'ALTER TABLE t WITH cdc = {''enabled'': true, ''preimage'': ''some''}', refused: ConfigurationException, message: 'Invalid value for CDC option "preimage": some'}
- {run: 'ALTER TABLE t WITH cdc = {''enabled'': true, ''delta'': ''off''}', refused: ConfigurationException, message: 'Invalid value for CDC option "delta": off'}
- {run: 'CREATE TABLE unwritten (k int PRIMARY KEY, v int) WITH cdc = {''enabled'': true}'}
- {run: ALTER TABLE unwritten_scylla_cdc_log ADD x int}
- {run: ALTER TABLE unwritten_scylla_cdc_log DROP v}
- {run: 'ALTER TABLE t_scylla_cdc_log WITH cdc = {''enabled'': true}', refused: InvalidRequest, message: 'Cannot create a CDC log for a table messina_recording.t_scylla_cdc_log, because creating nested
    CDC logs is not allowed'}
- {run: DROP TABLE t_scylla_cdc_log, refused: Unauthorized, message: Cannot DROP cdc log table t_scylla_cdc_log}
- {run: 'CREATE MATERIALIZED VIEW of_log AS SELECT * FROM t_scylla_cdc_log WHERE "cdc$stream_id" IS NOT NULL AND "cdc$time" IS NOT NULL AND "cdc$batch_seq_no" IS NOT NULL PRIMARY KEY ("cdc$time", "cdc$stream_id",
    "cdc$batch_seq_no")', refused: InvalidRequest, message: Materialized views cannot be created on CDC Log tables}
- {run: SELECT WRITETIME(tags) FROM t, refused: InvalidRequest, message: 'WRITETIME expects an atomic column, but tags is a non-frozen collection'}
- {run: SELECT TTL(m) FROM t, refused: InvalidRequest, message: 'TTL expects an atomic column, but m is a non-frozen collection'}
- {run: SELECT WRITETIME(u) FROM t, refused: InvalidRequest, message: 'WRITETIME expects an atomic column, but u is a non-frozen collection'}
- run: SELECT WRITETIME(f) AS written FROM t
  rows: []
- {run: SELECT WRITETIME(k) FROM t, refused: InvalidRequest, message: WRITETIME is not legal on partition key component k}
- {run: SELECT MAXWRITETIME(v) FROM t, refused: InvalidRequest, message: Unknown function maxwritetime called}
- {run: 'SELECT m[1] FROM t', refused: SyntaxException, message: 'line 1:7 no viable alternative at input ''m'''}
- {run: 'SELECT m[1..2] FROM t', refused: SyntaxException, message: 'line 1:7 no viable alternative at input ''m'''}
- {run: SELECT v + 1 FROM t, refused: SyntaxException, message: 'line 1:7 no viable alternative at input ''v'''}
- {run: SELECT abs(v) FROM t, refused: InvalidRequest, message: Unknown function abs called}
- {run: SELECT collection_count(tags) FROM t, refused: InvalidRequest, message: Unknown function collection_count called}
- {run: SELECT mask_null(v) FROM t, refused: InvalidRequest, message: Unknown function mask_null called}
- {run: SELECT to_timestamp(now()) FROM t, refused: InvalidRequest, message: Unknown function to_timestamp called}
- run: SELECT toUnixTimestamp(now()) AS time FROM t
  rows: []
- run: SELECT k FROM t BYPASS CACHE USING TIMEOUT 5s
  rows: []
- {run: SELECT k FROM t USING TIMEOUT 5s BYPASS CACHE, refused: SyntaxException, message: 'line 1:33 : Syntax error'}
- {run: SELECT k FROM t USING TIMEOUT 5, refused: InvalidRequest, message: 'Invalid INTEGER constant (5) for "[timeout]" of type duration'}
- {run: SELECT k FROM t WHERE v = 1, refused: InvalidRequest, message: Cannot execute this query as it might involve data filtering and thus may have unpredictable performance}
- run: SELECT k FROM t WHERE k IN ($100)
  rows: []
- {run: SELECT k FROM t WHERE k IN ($101), refused: ServerError, message: size of partition-key IN list or partition-key cartesian product of IN list 101 is greater than maximum 100}
- {run: SELECT k FROM t WHERE k = 1 AND c IN ($101), refused: ServerError, message: size of clustering-key IN list or clustering-key cartesian product of IN list 101 is greater than maximum 100}
- run: SELECT k FROM t WHERE k IN ($100) AND c = 1 PER PARTITION LIMIT 1
  rows: []
- run: SELECT k FROM t WHERE token(k) > -9223372036854775808 AND token(k) <= 0
  rows: []
- {run: SELECT * FROM system_views.clients, refused: InvalidRequest, message: Keyspace system_views does not exist}
- {run: SELECT * FROM system_virtual_schema.keyspaces, refused: InvalidRequest, message: Keyspace system_virtual_schema does not exist}
- {run: 'INSERT INTO plain (k, c) VALUES (1, null)', refused: InvalidRequest, message: Invalid null value in condition for column c}
- {run: 'INSERT INTO plain (k, c) VALUES (1, 1) USING TTL -1', refused: InvalidRequest, message: A TTL must be greater or equal to 0}
- {run: 'INSERT INTO plain (k, c) VALUES (1, 1) USING TTL 630720001', refused: InvalidRequest, message: ttl is too large}
- {run: 'INSERT INTO plain (k, c) VALUES (1, 1) USING TIMESTAMP $now+864000000000', refused: InvalidRequest, message: Cannot provide a timestamp more than 3 days into the future}
- {run: 'INSERT INTO plain (k, c) VALUES (1, 1) USING TIMESTAMP -9223372036854775808', refused: InvalidRequest, message: 'Out of bound timestamp, must be in [-9223372036854775807, 9223372036854775807]'}
- {run: 'INSERT INTO plain (k, c) VALUES (1, 1) IF NOT EXISTS USING TIMESTAMP 1', refused: InvalidRequest, message: Cannot provide custom timestamp for conditional updates}
- {run: 'INSERT INTO plain (k, c, v) VALUES (1, 1, 1 + 1)', refused: SyntaxException, message: 'line 1:44 : Missing '')'''}
- {run: 'INSERT INTO plain (k, c, x) VALUES (1, 1, blobAsText(0xff))', refused: InvalidRequest, message: 'In call to function blobastext, value 0xff is not a valid binary representation for type text'}
- {run: UPDATE plain SET v += 1 WHERE k = 1 AND c = 1, refused: SyntaxException, message: 'line 1:19 no viable alternative at input ''+'''}
- {run: UPDATE plain SET v = 1 WHERE k IN ($101) AND c = 1, refused: ServerError, message: size of partition-key IN list or partition-key cartesian product of IN list 101 is greater than maximum 100}
- {run: 'UPDATE t SET l[5] = 1 WHERE k = 1 AND c = 1', refused: InvalidRequest, message: Attempted to set an element on a list which is null}
- {run: 'UPDATE t SET tags = {1}, tags = tags + {2} WHERE k = 1 AND c = 1', refused: InvalidRequest, message: Multiple incompatible setting of column tags}
- {run: DELETE v FROM t WHERE k = 1 AND c > 1, refused: InvalidRequest, message: Range deletions are not supported for specific columns}
- {run: BEGIN BATCH UPDATE plain SET v = 1 WHERE k = 1 AND c = 1 IF v = 0; UPDATE plain SET v = 1 WHERE k = 2 AND c = 1; APPLY BATCH, refused: InvalidRequest, message: BATCH with conditions cannot span
    multiple partitions}
- {run: TRUNCATE plain USING TIMEOUT 60s}
- {run: ALTER TABLE t WITH read_repair = 'NONE', refused: SyntaxException, message: Unknown property 'read_repair'}
- {run: 'ALTER TABLE t WITH compaction = {''class'': ''UnifiedCompactionStrategy''}', refused: ConfigurationException, message: Unable to find compaction strategy class 'UnifiedCompactionStrategy'}
- {run: 'ALTER TABLE t WITH compression = {''class'': ''LZ4Compressor''}', refused: ConfigurationException, message: Missing sub-option 'sstable_compression' for the 'compression' option.}
- {run: 'ALTER TABLE t WITH caching = {''no_such'': ''ALL''}', refused: ConfigurationException, message: 'Invalid caching option: no_such'}
- {run: 'ALTER TABLE t WITH speculative_retry = ''MAX(99p,50ms)''', refused: ServerError, message: 'cannot convert MAX(99P,50MS) to speculative_retry'}
- {run: 'ALTER TABLE t WITH tombstone_gc = {''mode'': ''off''}', refused: ConfigurationException, message: 'Invalid value for tombstone_gc option mode: off'}
- {run: 'ALTER TABLE t WITH tombstone_gc = {''mode'': ''repair''}', refused: ConfigurationException, message: tombstone_gc option with mode = repair not supported for table with RF one or local replication
    strategy}
- {run: 'ALTER TABLE t WITH per_partition_rate_limit = {''max_writes'': 5}', refused: ConfigurationException, message: 'Unknown keys in map for per_partition_rate_limit extension: max_writes'}
- {run: ALTER TABLE IF EXISTS absent ADD x int, refused: SyntaxException, message: 'line 1:12 no viable alternative at input ''IF'''}
- {run: ALTER TABLE t ADD IF NOT EXISTS v int, refused: SyntaxException, message: 'line 1:18 no viable alternative at input ''IF'''}
- {run: ALTER TABLE t DROP IF EXISTS absent, refused: SyntaxException, message: 'line 1:19 no viable alternative at input ''IF'''}
- {run: ALTER TABLE t ADD secret text MASKED WITH DEFAULT, refused: SyntaxException, message: 'line 1:25 no viable alternative at input ''text'''}
- {run: ALTER TYPE address ADD IF NOT EXISTS zip int, refused: SyntaxException, message: 'line 1:23 no viable alternative at input ''IF'''}
- {run: ALTER KEYSPACE IF EXISTS absent WITH durable_writes = true, refused: SyntaxException, message: 'line 1:15 no viable alternative at input ''IF'''}
- {run: CREATE TABLE t (k int PRIMARY KEY), refused: AlreadyExists, message: Table 'messina_recording.t' already exists}
- {run: CREATE TABLE a_name_of_forty_nine_characters_which_is_too_long (k int PRIMARY KEY), refused: InvalidRequest, message: Table names shouldn't be more than 48 characters long (got "a_name_of_forty_nine_characters_which_is_too_long")}
- {run: 'CREATE TABLE vectors (k int PRIMARY KEY, v vector<float, 2>)', refused: SyntaxException, message: 'line 1:49 : Missing '')'''}
- {run: 'CREATE TABLE nested (k int PRIMARY KEY, v list<list<int>>)', refused: InvalidRequest, message: 'Non-frozen user types or collections are not allowed inside collections: list<list<int>>'}
- {run: CREATE TABLE durations (k duration PRIMARY KEY), refused: InvalidRequest, message: duration type is not supported for PRIMARY KEY part k}
- {run: 'CREATE TABLE descending (k blob, c blob, PRIMARY KEY (k, c)) WITH CLUSTERING ORDER BY (c DESC)'}
- {run: 'INSERT INTO descending (k, c) VALUES (0x01, 0x02)', refused: ServerError, message: Non-hex characters in 0x02}
- {run: 'INSERT INTO descending (k, c) VALUES (0x01, (blob)0x02)'}
- {run: SELECT * FROM descending WHERE k = 0x01 AND c >= 0x02, refused: ServerError, message: Non-hex characters in 0x02}
- run: SELECT * FROM descending WHERE k = 0x01 AND c >= (blob)0x02
  rows:
  - {k: '0x01', c: '0x02'}
- {run: CREATE INDEX attached ON plain (w) USING 'sai', refused: InvalidRequest, message: Cannot specify index class for a non-CUSTOM index}
- {run: CREATE TRIGGER pull ON plain USING 'Trigger', refused: SyntaxException, message: 'line 1:0 no viable alternative at input ''CREATE'''}
- {run: 'CREATE MATERIALIZED VIEW lax AS SELECT k, c, v FROM plain WHERE k IS NOT NULL AND c IS NOT NULL PRIMARY KEY (v, k, c)', refused: InvalidRequest, message: Primary key column 'v' is required to be
    filtered by 'IS NOT NULL'}
- {run: 'CREATE MATERIALIZED VIEW strict AS SELECT k, c, v FROM plain WHERE k IS NOT NULL AND c IS NOT NULL AND v IS NOT NULL PRIMARY KEY (c, k)', refused: InvalidRequest, message: 'The IS NOT NULL restriction
    is allowed only columns which are part of the view''s primary key, found columns: v'}
- {run: 'CREATE MATERIALIZED VIEW by_v AS SELECT k, c, v FROM plain WHERE k IS NOT NULL AND c IS NOT NULL AND v IS NOT NULL PRIMARY KEY (v, k, c)'}
- {run: ALTER TABLE plain DROP v, refused: InvalidRequest, message: 'Cannot drop column v from base table messina_recording.plain: materialized view by_v needs this column'}
- {run: DROP TABLE plain, refused: InvalidRequest, message: 'Cannot drop table when materialized views still depend on it (messina_recording.{by_v})'}
- {run: 'INSERT INTO by_v (k, c, v) VALUES (1, 1, 1)', refused: InvalidRequest, message: Cannot directly modify a materialized view}
- {run: TRUNCATE by_v, refused: InvalidRequest, message: Cannot TRUNCATE materialized view directly; must truncate base table instead}
- {run: DROP TYPE address, refused: InvalidRequest, message: Cannot drop user type messina_recording.address as it is still used by table messina_recording.t_scylla_cdc_log}
- {run: 'ALTER KEYSPACE messina_recording WITH tablets = {''enabled'': true}', refused: InvalidRequest, message: Cannot alter replication strategy vnode/tablets flavor}
- {run: 'ALTER KEYSPACE messina_recording WITH tablets = {''enabled'': False}', refused: ConfigurationException, message: 'Tablets enabled value must be true or false; found: False'}
- {run: CREATE ROLE messina_recording_hashed WITH HASHED PASSWORD = '$6$salt$hash', refused: SyntaxException, message: 'line 1:42 no viable alternative at input ''HASHED'''}
- {run: CREATE ROLE messina_recording_placed WITH ACCESS TO ALL DATACENTERS, refused: SyntaxException, message: 'line 1:42 no viable alternative at input ''ACCESS'''}
