- {run: CREATE TYPE zone (name text)}
- {run: 'CREATE TYPE address (zone frozen<zone>, "Lines" frozen<list<text>>)'}
- {run: 'CREATE TABLE "Ledger" (a int, b int, "Seq" int, s text STATIC, home address, v int, PRIMARY KEY ((a, b), "Seq")) WITH CLUSTERING ORDER BY ("Seq" DESC) AND comment = ''it''''s; AND more'' AND cdc
    = {''enabled'': true, ''postimage'': true, ''ttl'': 7200} AND tombstone_gc = {''mode'': ''immediate''} AND per_partition_rate_limit = {''max_writes_per_second'': 500}'}
- {run: 'CREATE TABLE plain (k int PRIMARY KEY, gone text, again int, v int, w int, m map<int, int>)'}
- {run: ALTER TABLE plain DROP gone}
- {run: ALTER TABLE plain DROP again}
- {run: ALTER TABLE plain ADD again int}
- {run: CREATE INDEX by_w ON plain (w)}
- {run: CREATE INDEX "ByKey" ON plain (keys(m))}
- {run: 'CREATE MATERIALIZED VIEW by_v AS SELECT k, v FROM plain WHERE v IS NOT NULL AND k IS NOT NULL PRIMARY KEY (v, k)'}
- {run: 'CREATE TABLE whole (k int, "C" int, v int, PRIMARY KEY (k, "C"))'}
- {run: 'CREATE MATERIALIZED VIEW "Everything" AS SELECT * FROM whole WHERE "C" IS NOT NULL AND k IS NOT NULL AND "C" > 0 PRIMARY KEY ("C", k)'}
- {run: 'CREATE TABLE local (k int, c int, "Mixed" int, PRIMARY KEY (k, c))'}
- {run: 'CREATE INDEX in_partition ON local ((k), "Mixed")'}
- {run: 'CREATE TABLE tally (k int PRIMARY KEY, n counter)'}
- {run: 'CREATE TABLE was_logged (k int PRIMARY KEY, v int) WITH cdc = {''enabled'': true} AND per_partition_rate_limit = {''max_writes_per_second'': 5}'}
- {run: 'ALTER TABLE was_logged WITH cdc = {''enabled'': false} AND per_partition_rate_limit = {}'}
- {run: 'INSERT INTO was_logged (k, v) VALUES (1, 1) USING TIMESTAMP 1'}
- {run: 'CREATE TABLE changing (k int PRIMARY KEY, v int, old int) WITH cdc = {''enabled'': true}'}
- run: INSERT INTO changing (k, v, old) VALUES (1, 1, 1)
  logged:
  - table: changing
    after: 0
    rows:
    - {cdc$end_of_batch: true, cdc$operation: 2, k: 1, old: 1, v: 1}
- {run: ALTER TABLE changing ADD tags set<int>}
- {run: ALTER TABLE changing DROP old}
- run: UPDATE changing SET tags = {1} WHERE k = 1
  logged:
  - table: changing
    after: 0
    rows:
    - cdc$deleted_tags: true
      cdc$end_of_batch: true
      cdc$operation: 1
      k: 1
      tags: [1]
- run: SELECT * FROM changing
  rows:
  - k: 1
    tags: [1]
    v: 1
- run: SELECT table_name, column_name, kind, position, clustering_order, type FROM system_schema.columns WHERE keyspace_name = 'messina_recording' AND table_name IN ('Ledger', 'Ledger_scylla_cdc_log', 'changing_scylla_cdc_log',
    'plain', 'by_v')
  rows:
  - {table_name: Ledger, column_name: Seq, kind: clustering, position: 0, clustering_order: DESC, type: int}
  - {table_name: Ledger, column_name: a, kind: partition_key, position: 0, clustering_order: NONE, type: int}
  - {table_name: Ledger, column_name: b, kind: partition_key, position: 1, clustering_order: NONE, type: int}
  - {table_name: Ledger, column_name: home, kind: regular, position: -1, clustering_order: NONE, type: address}
  - {table_name: Ledger, column_name: s, kind: static, position: -1, clustering_order: NONE, type: text}
  - {table_name: Ledger, column_name: v, kind: regular, position: -1, clustering_order: NONE, type: int}
  - {table_name: Ledger_scylla_cdc_log, column_name: Seq, kind: regular, position: -1, clustering_order: NONE, type: int}
  - {table_name: Ledger_scylla_cdc_log, column_name: a, kind: regular, position: -1, clustering_order: NONE, type: int}
  - {table_name: Ledger_scylla_cdc_log, column_name: b, kind: regular, position: -1, clustering_order: NONE, type: int}
  - {table_name: Ledger_scylla_cdc_log, column_name: cdc$batch_seq_no, kind: clustering, position: 1, clustering_order: ASC, type: int}
  - {table_name: Ledger_scylla_cdc_log, column_name: cdc$deleted_elements_home, kind: regular, position: -1, clustering_order: NONE, type: frozen<set<smallint>>}
  - {table_name: Ledger_scylla_cdc_log, column_name: cdc$deleted_home, kind: regular, position: -1, clustering_order: NONE, type: boolean}
  - {table_name: Ledger_scylla_cdc_log, column_name: cdc$deleted_s, kind: regular, position: -1, clustering_order: NONE, type: boolean}
  - {table_name: Ledger_scylla_cdc_log, column_name: cdc$deleted_v, kind: regular, position: -1, clustering_order: NONE, type: boolean}
  - {table_name: Ledger_scylla_cdc_log, column_name: cdc$end_of_batch, kind: regular, position: -1, clustering_order: NONE, type: boolean}
  - {table_name: Ledger_scylla_cdc_log, column_name: cdc$operation, kind: regular, position: -1, clustering_order: NONE, type: tinyint}
  - {table_name: Ledger_scylla_cdc_log, column_name: cdc$stream_id, kind: partition_key, position: 0, clustering_order: NONE, type: blob}
  - {table_name: Ledger_scylla_cdc_log, column_name: cdc$time, kind: clustering, position: 0, clustering_order: ASC, type: timeuuid}
  - {table_name: Ledger_scylla_cdc_log, column_name: cdc$ttl, kind: regular, position: -1, clustering_order: NONE, type: bigint}
  - {table_name: Ledger_scylla_cdc_log, column_name: home, kind: regular, position: -1, clustering_order: NONE, type: frozen<address>}
  - {table_name: Ledger_scylla_cdc_log, column_name: s, kind: regular, position: -1, clustering_order: NONE, type: text}
  - {table_name: Ledger_scylla_cdc_log, column_name: v, kind: regular, position: -1, clustering_order: NONE, type: int}
  - {table_name: by_v, column_name: k, kind: clustering, position: 0, clustering_order: ASC, type: int}
  - {table_name: by_v, column_name: v, kind: partition_key, position: 0, clustering_order: NONE, type: int}
  - {table_name: changing_scylla_cdc_log, column_name: cdc$batch_seq_no, kind: clustering, position: 1, clustering_order: ASC, type: int}
  - {table_name: changing_scylla_cdc_log, column_name: cdc$deleted_elements_tags, kind: regular, position: -1, clustering_order: NONE, type: frozen<set<int>>}
  - {table_name: changing_scylla_cdc_log, column_name: cdc$deleted_tags, kind: regular, position: -1, clustering_order: NONE, type: boolean}
  - {table_name: changing_scylla_cdc_log, column_name: cdc$deleted_v, kind: regular, position: -1, clustering_order: NONE, type: boolean}
  - {table_name: changing_scylla_cdc_log, column_name: cdc$end_of_batch, kind: regular, position: -1, clustering_order: NONE, type: boolean}
  - {table_name: changing_scylla_cdc_log, column_name: cdc$operation, kind: regular, position: -1, clustering_order: NONE, type: tinyint}
  - {table_name: changing_scylla_cdc_log, column_name: cdc$stream_id, kind: partition_key, position: 0, clustering_order: NONE, type: blob}
  - {table_name: changing_scylla_cdc_log, column_name: cdc$time, kind: clustering, position: 0, clustering_order: ASC, type: timeuuid}
  - {table_name: changing_scylla_cdc_log, column_name: cdc$ttl, kind: regular, position: -1, clustering_order: NONE, type: bigint}
  - {table_name: changing_scylla_cdc_log, column_name: k, kind: regular, position: -1, clustering_order: NONE, type: int}
  - {table_name: changing_scylla_cdc_log, column_name: tags, kind: regular, position: -1, clustering_order: NONE, type: frozen<set<int>>}
  - {table_name: changing_scylla_cdc_log, column_name: v, kind: regular, position: -1, clustering_order: NONE, type: int}
  - {table_name: plain, column_name: again, kind: regular, position: -1, clustering_order: NONE, type: int}
  - {table_name: plain, column_name: k, kind: partition_key, position: 0, clustering_order: NONE, type: int}
  - {table_name: plain, column_name: m, kind: regular, position: -1, clustering_order: NONE, type: 'map<int, int>'}
  - {table_name: plain, column_name: v, kind: regular, position: -1, clustering_order: NONE, type: int}
  - {table_name: plain, column_name: w, kind: regular, position: -1, clustering_order: NONE, type: int}
- run: SELECT table_name, column_name, type FROM system_schema.dropped_columns WHERE keyspace_name = 'messina_recording'
  rows:
  - {table_name: changing, column_name: old, type: int}
  - {table_name: changing_scylla_cdc_log, column_name: cdc$deleted_old, type: boolean}
  - {table_name: changing_scylla_cdc_log, column_name: old, type: int}
  - {table_name: plain, column_name: again, type: int}
  - {table_name: plain, column_name: gone, type: text}
- {run: SELECT toUnixTimestamp(dropped_time) FROM system_schema.dropped_columns WHERE keyspace_name = 'messina_recording', refused: ServerError, message: '1700000000000000: timestamp is out of range'}
- run: SELECT type_name, field_names, field_types FROM system_schema.types WHERE keyspace_name = 'messina_recording'
  rows:
  - type_name: address
    field_names: [zone, Lines]
    field_types: [frozen<zone>, frozen<list<text>>]
  - type_name: zone
    field_names: [name]
    field_types: [text]
- run: SELECT table_name, index_name FROM system_schema.indexes WHERE keyspace_name = 'messina_recording'
  rows:
  - {table_name: local, index_name: in_partition}
  - {table_name: plain, index_name: ByKey}
  - {table_name: plain, index_name: by_w}
- run: SELECT table_name FROM system_schema.tables WHERE keyspace_name = 'messina_recording'
  rows:
  - {table_name: Ledger}
  - {table_name: Ledger_scylla_cdc_log}
  - {table_name: changing}
  - {table_name: changing_scylla_cdc_log}
  - {table_name: local}
  - {table_name: plain}
  - {table_name: tally}
  - {table_name: was_logged}
  - {table_name: was_logged_scylla_cdc_log}
  - {table_name: whole}
- run: SELECT view_name, base_table_name, include_all_columns FROM system_schema.views WHERE keyspace_name = 'messina_recording'
  rows:
  - {view_name: ByKey_index, base_table_name: plain, include_all_columns: false}
  - {view_name: Everything, base_table_name: whole, include_all_columns: true}
  - {view_name: by_v, base_table_name: plain, include_all_columns: false}
  - {view_name: by_w_index, base_table_name: plain, include_all_columns: false}
  - {view_name: in_partition_index, base_table_name: local, include_all_columns: false}
- run: DESCRIBE KEYSPACE messina_recording WITH INTERNALS
  rows:
  - {keyspace_name: messina_recording, type: keyspace, name: messina_recording, create_statement: 'CREATE KEYSPACE messina_recording WITH replication = {''class'': ''org.apache.cassandra.locator.NetworkTopologyStrategy'',
      ''datacenter1'': ''1''} AND durable_writes = true;'}
  - {keyspace_name: messina_recording, type: type, name: zone, create_statement: "CREATE TYPE messina_recording.zone (\n    name text\n);"}
  - {keyspace_name: messina_recording, type: type, name: address, create_statement: "CREATE TYPE messina_recording.address (\n    zone frozen<zone>,\n    \"Lines\" frozen<list<text>>\n);"}
  - {keyspace_name: messina_recording, type: table, name: '"Ledger"', create_statement: "CREATE TABLE messina_recording.\"Ledger\" (\n    a int,\n    b int,\n    \"Seq\" int,\n    s text STATIC,\n    home\
      \ address,\n    v int,\n    PRIMARY KEY ((a, b), \"Seq\")\n) WITH ID = 00000000-0000-0000-0000-000000000001\nAND CLUSTERING ORDER BY (\"Seq\" DESC)\n    AND bloom_filter_fp_chance = 0.01\n    AND\
      \ caching = {'keys': 'ALL', 'rows_per_partition': 'ALL'}\n    AND comment = 'it''s; AND more'\n    AND compaction = {'class': 'SizeTieredCompactionStrategy'}\n    AND compression = {'sstable_compression':\
      \ 'org.apache.cassandra.io.compress.LZ4Compressor'}\n    AND crc_check_chance = 1\n    AND default_time_to_live = 0\n    AND gc_grace_seconds = 864000\n    AND max_index_interval = 2048\n    AND memtable_flush_period_in_ms\
      \ = 0\n    AND min_index_interval = 128\n    AND speculative_retry = '99.0PERCENTILE'\n    AND cdc = {'delta': 'full', 'enabled': 'true', 'postimage': 'true', 'preimage': 'false', 'ttl': '7200'}\n\
      \    AND per_partition_rate_limit = {'max_writes_per_second': '500'}\n    AND tombstone_gc = {'mode': 'immediate', 'propagation_delay_in_seconds': '3600'};\n"}
  - {keyspace_name: messina_recording, type: table, name: '"Ledger_scylla_cdc_log"', create_statement: "ALTER TABLE messina_recording.\"Ledger_scylla_cdc_log\" WITH bloom_filter_fp_chance = 0.01\n    AND\
      \ caching = {'enabled': 'false', 'keys': 'NONE', 'rows_per_partition': 'NONE'}\n    AND comment = 'CDC log for messina_recording.Ledger'\n    AND compaction = {'class': 'TimeWindowCompactionStrategy',\
      \ 'compaction_window_size': '5', 'compaction_window_unit': 'MINUTES', 'expired_sstable_check_frequency_seconds': '150'}\n    AND compression = {'sstable_compression': 'org.apache.cassandra.io.compress.LZ4Compressor'}\n\
      \    AND crc_check_chance = 1\n    AND default_time_to_live = 0\n    AND gc_grace_seconds = 0\n    AND max_index_interval = 2048\n    AND memtable_flush_period_in_ms = 0\n    AND min_index_interval\
      \ = 128\n    AND speculative_retry = '99.0PERCENTILE';\n"}
  - {keyspace_name: messina_recording, type: table, name: changing, create_statement: "CREATE TABLE messina_recording.changing (\n    k int,\n    tags set<int>,\n    v int,\n    old int,\n    PRIMARY KEY\
      \ (k)\n) WITH ID = 00000000-0000-0000-0000-000000000002\nAND bloom_filter_fp_chance = 0.01\n    AND caching = {'keys': 'ALL', 'rows_per_partition': 'ALL'}\n    AND comment = ''\n    AND compaction\
      \ = {'class': 'SizeTieredCompactionStrategy'}\n    AND compression = {'sstable_compression': 'org.apache.cassandra.io.compress.LZ4Compressor'}\n    AND crc_check_chance = 1\n    AND default_time_to_live\
      \ = 0\n    AND gc_grace_seconds = 864000\n    AND max_index_interval = 2048\n    AND memtable_flush_period_in_ms = 0\n    AND min_index_interval = 128\n    AND speculative_retry = '99.0PERCENTILE'\n\
      \    AND cdc = {'delta': 'full', 'enabled': 'true', 'postimage': 'false', 'preimage': 'false', 'ttl': '86400'}\n    AND tombstone_gc = {'mode': 'timeout', 'propagation_delay_in_seconds': '3600'};\n\
      \nALTER TABLE messina_recording.changing DROP old USING TIMESTAMP 1700000000000000;"}
  - {keyspace_name: messina_recording, type: table, name: changing_scylla_cdc_log, create_statement: "ALTER TABLE messina_recording.changing_scylla_cdc_log WITH bloom_filter_fp_chance = 0.01\n    AND caching\
      \ = {'enabled': 'false', 'keys': 'NONE', 'rows_per_partition': 'NONE'}\n    AND comment = 'CDC log for messina_recording.changing'\n    AND compaction = {'class': 'TimeWindowCompactionStrategy', 'compaction_window_size':\
      \ '60', 'compaction_window_unit': 'MINUTES', 'expired_sstable_check_frequency_seconds': '1800'}\n    AND compression = {'sstable_compression': 'org.apache.cassandra.io.compress.LZ4Compressor'}\n \
      \   AND crc_check_chance = 1\n    AND default_time_to_live = 0\n    AND gc_grace_seconds = 0\n    AND max_index_interval = 2048\n    AND memtable_flush_period_in_ms = 0\n    AND min_index_interval\
      \ = 128\n    AND speculative_retry = '99.0PERCENTILE';\n"}
  - {keyspace_name: messina_recording, type: table, name: local, create_statement: "CREATE TABLE messina_recording.local (\n    k int,\n    c int,\n    \"Mixed\" int,\n    PRIMARY KEY (k, c)\n) WITH ID\
      \ = 00000000-0000-0000-0000-000000000003\nAND CLUSTERING ORDER BY (c ASC)\n    AND bloom_filter_fp_chance = 0.01\n    AND caching = {'keys': 'ALL', 'rows_per_partition': 'ALL'}\n    AND comment =\
      \ ''\n    AND compaction = {'class': 'SizeTieredCompactionStrategy'}\n    AND compression = {'sstable_compression': 'org.apache.cassandra.io.compress.LZ4Compressor'}\n    AND crc_check_chance = 1\n\
      \    AND default_time_to_live = 0\n    AND gc_grace_seconds = 864000\n    AND max_index_interval = 2048\n    AND memtable_flush_period_in_ms = 0\n    AND min_index_interval = 128\n    AND speculative_retry\
      \ = '99.0PERCENTILE'\n    AND tombstone_gc = {'mode': 'timeout', 'propagation_delay_in_seconds': '3600'};\n"}
  - {keyspace_name: messina_recording, type: index, name: in_partition_index, create_statement: 'CREATE INDEX in_partition ON messina_recording.local((k), Mixed);

      '}
  - {keyspace_name: messina_recording, type: table, name: plain, create_statement: "CREATE TABLE messina_recording.plain (\n    k int,\n    m map<int, int>,\n    v int,\n    w int,\n    gone text,\n   \
      \ again int,\n    PRIMARY KEY (k)\n) WITH ID = 00000000-0000-0000-0000-000000000004\nAND bloom_filter_fp_chance = 0.01\n    AND caching = {'keys': 'ALL', 'rows_per_partition': 'ALL'}\n    AND comment\
      \ = ''\n    AND compaction = {'class': 'SizeTieredCompactionStrategy'}\n    AND compression = {'sstable_compression': 'org.apache.cassandra.io.compress.LZ4Compressor'}\n    AND crc_check_chance =\
      \ 1\n    AND default_time_to_live = 0\n    AND gc_grace_seconds = 864000\n    AND max_index_interval = 2048\n    AND memtable_flush_period_in_ms = 0\n    AND min_index_interval = 128\n    AND speculative_retry\
      \ = '99.0PERCENTILE'\n    AND tombstone_gc = {'mode': 'timeout', 'propagation_delay_in_seconds': '3600'};\n\nALTER TABLE messina_recording.plain DROP gone USING TIMESTAMP 1700000000000000;\nALTER\
      \ TABLE messina_recording.plain DROP again USING TIMESTAMP 1700000000000000;\nALTER TABLE messina_recording.plain ADD again int;"}
  - {keyspace_name: messina_recording, type: index, name: '"ByKey_index"', create_statement: 'CREATE INDEX "ByKey" ON messina_recording.plain(keys(m));

      '}
  - {keyspace_name: messina_recording, type: index, name: by_w_index, create_statement: 'CREATE INDEX by_w ON messina_recording.plain(w);

      '}
  - {keyspace_name: messina_recording, type: view, name: by_v, create_statement: "CREATE MATERIALIZED VIEW messina_recording.by_v AS\n    SELECT v, k\n    FROM messina_recording.plain\n    WHERE v IS NOT\
      \ null AND k IS NOT null\n    PRIMARY KEY (v, k)\n    WITH ID = 00000000-0000-0000-0000-000000000005\nAND CLUSTERING ORDER BY (k ASC)\n    AND bloom_filter_fp_chance = 0.01\n    AND caching = {'keys':\
      \ 'ALL', 'rows_per_partition': 'ALL'}\n    AND comment = ''\n    AND compaction = {'class': 'SizeTieredCompactionStrategy'}\n    AND compression = {'sstable_compression': 'org.apache.cassandra.io.compress.LZ4Compressor'}\n\
      \    AND crc_check_chance = 1\n    AND default_time_to_live = 0\n    AND gc_grace_seconds = 864000\n    AND max_index_interval = 2048\n    AND memtable_flush_period_in_ms = 0\n    AND min_index_interval\
      \ = 128\n    AND speculative_retry = '99.0PERCENTILE'\n    AND tombstone_gc = {'mode': 'timeout', 'propagation_delay_in_seconds': '3600'};\n"}
  - {keyspace_name: messina_recording, type: table, name: tally, create_statement: "CREATE TABLE messina_recording.tally (\n    k int,\n    n counter,\n    PRIMARY KEY (k)\n) WITH ID = 00000000-0000-0000-0000-000000000006\n\
      AND bloom_filter_fp_chance = 0.01\n    AND caching = {'keys': 'ALL', 'rows_per_partition': 'ALL'}\n    AND comment = ''\n    AND compaction = {'class': 'SizeTieredCompactionStrategy'}\n    AND compression\
      \ = {'sstable_compression': 'org.apache.cassandra.io.compress.LZ4Compressor'}\n    AND crc_check_chance = 1\n    AND default_time_to_live = 0\n    AND gc_grace_seconds = 864000\n    AND max_index_interval\
      \ = 2048\n    AND memtable_flush_period_in_ms = 0\n    AND min_index_interval = 128\n    AND speculative_retry = '99.0PERCENTILE'\n    AND tombstone_gc = {'mode': 'timeout', 'propagation_delay_in_seconds':\
      \ '3600'};\n"}
  - {keyspace_name: messina_recording, type: table, name: was_logged, create_statement: "CREATE TABLE messina_recording.was_logged (\n    k int,\n    v int,\n    PRIMARY KEY (k)\n) WITH ID = 00000000-0000-0000-0000-000000000007\n\
      AND bloom_filter_fp_chance = 0.01\n    AND caching = {'keys': 'ALL', 'rows_per_partition': 'ALL'}\n    AND comment = ''\n    AND compaction = {'class': 'SizeTieredCompactionStrategy'}\n    AND compression\
      \ = {'sstable_compression': 'org.apache.cassandra.io.compress.LZ4Compressor'}\n    AND crc_check_chance = 1\n    AND default_time_to_live = 0\n    AND gc_grace_seconds = 864000\n    AND max_index_interval\
      \ = 2048\n    AND memtable_flush_period_in_ms = 0\n    AND min_index_interval = 128\n    AND speculative_retry = '99.0PERCENTILE'\n    AND cdc = {'delta': 'full', 'enabled': 'false', 'postimage':\
      \ 'false', 'preimage': 'false', 'ttl': '86400'}\n    AND per_partition_rate_limit = {}\n    AND tombstone_gc = {'mode': 'timeout', 'propagation_delay_in_seconds': '3600'};\n"}
  - {keyspace_name: messina_recording, type: table, name: was_logged_scylla_cdc_log, create_statement: "CREATE TABLE messina_recording.was_logged_scylla_cdc_log (\n    \"cdc$stream_id\" blob,\n    \"cdc$time\"\
      \ timeuuid,\n    \"cdc$batch_seq_no\" int,\n    \"cdc$deleted_v\" boolean,\n    \"cdc$end_of_batch\" boolean,\n    \"cdc$operation\" tinyint,\n    \"cdc$ttl\" bigint,\n    k int,\n    v int,\n   \
      \ PRIMARY KEY (\"cdc$stream_id\", \"cdc$time\", \"cdc$batch_seq_no\")\n) WITH ID = 00000000-0000-0000-0000-000000000008\nAND CLUSTERING ORDER BY (\"cdc$time\" ASC, \"cdc$batch_seq_no\" ASC)\n    AND\
      \ bloom_filter_fp_chance = 0.01\n    AND caching = {'enabled': 'false', 'keys': 'NONE', 'rows_per_partition': 'NONE'}\n    AND comment = 'CDC log for messina_recording.was_logged'\n    AND compaction\
      \ = {'class': 'TimeWindowCompactionStrategy', 'compaction_window_size': '60', 'compaction_window_unit': 'MINUTES', 'expired_sstable_check_frequency_seconds': '1800'}\n    AND compression = {'sstable_compression':\
      \ 'org.apache.cassandra.io.compress.LZ4Compressor'}\n    AND crc_check_chance = 1\n    AND default_time_to_live = 0\n    AND gc_grace_seconds = 0\n    AND max_index_interval = 2048\n    AND memtable_flush_period_in_ms\
      \ = 0\n    AND min_index_interval = 128\n    AND speculative_retry = '99.0PERCENTILE';\n"}
  - {keyspace_name: messina_recording, type: table, name: whole, create_statement: "CREATE TABLE messina_recording.whole (\n    k int,\n    \"C\" int,\n    v int,\n    PRIMARY KEY (k, \"C\")\n) WITH ID\
      \ = 00000000-0000-0000-0000-000000000009\nAND CLUSTERING ORDER BY (\"C\" ASC)\n    AND bloom_filter_fp_chance = 0.01\n    AND caching = {'keys': 'ALL', 'rows_per_partition': 'ALL'}\n    AND comment\
      \ = ''\n    AND compaction = {'class': 'SizeTieredCompactionStrategy'}\n    AND compression = {'sstable_compression': 'org.apache.cassandra.io.compress.LZ4Compressor'}\n    AND crc_check_chance =\
      \ 1\n    AND default_time_to_live = 0\n    AND gc_grace_seconds = 864000\n    AND max_index_interval = 2048\n    AND memtable_flush_period_in_ms = 0\n    AND min_index_interval = 128\n    AND speculative_retry\
      \ = '99.0PERCENTILE'\n    AND tombstone_gc = {'mode': 'timeout', 'propagation_delay_in_seconds': '3600'};\n"}
  - {keyspace_name: messina_recording, type: view, name: '"Everything"', create_statement: "CREATE MATERIALIZED VIEW messina_recording.\"Everything\" AS\n    SELECT \"C\", k, v\n    FROM messina_recording.whole\n\
      \    WHERE \"C\" IS NOT null AND k IS NOT null AND \"C\" > 0\n    PRIMARY KEY (\"C\", k)\n    WITH ID = 00000000-0000-0000-0000-000000000010\nAND CLUSTERING ORDER BY (k ASC)\n    AND bloom_filter_fp_chance\
      \ = 0.01\n    AND caching = {'keys': 'ALL', 'rows_per_partition': 'ALL'}\n    AND comment = ''\n    AND compaction = {'class': 'SizeTieredCompactionStrategy'}\n    AND compression = {'sstable_compression':\
      \ 'org.apache.cassandra.io.compress.LZ4Compressor'}\n    AND crc_check_chance = 1\n    AND default_time_to_live = 0\n    AND gc_grace_seconds = 864000\n    AND max_index_interval = 2048\n    AND memtable_flush_period_in_ms\
      \ = 0\n    AND min_index_interval = 128\n    AND speculative_retry = '99.0PERCENTILE'\n    AND tombstone_gc = {'mode': 'timeout', 'propagation_delay_in_seconds': '3600'};\n"}
- {run: CREATE ROLE messina_recording_app WITH PASSWORD = 'only for a recording' AND LOGIN = true}
- {run: CREATE ROLE "messina_recording Readers"}
- {run: GRANT "messina_recording Readers" TO messina_recording_app}
- {run: GRANT SELECT ON KEYSPACE messina_recording TO "messina_recording Readers"}
- {run: GRANT MODIFY ON "Ledger" TO messina_recording_app}
- {run: GRANT DESCRIBE ON ALL ROLES TO messina_recording_app}
- {run: GRANT ALTER ON ROLE "messina_recording Readers" TO messina_recording_app}
- run: LIST ALL PERMISSIONS OF messina_recording_app NORECURSIVE
  rows:
  - {role: messina_recording Readers, username: messina_recording Readers, resource: <keyspace messina_recording>, permission: SELECT}
  - {role: messina_recording_app, username: messina_recording_app, resource: <table messina_recording.Ledger>, permission: MODIFY}
  - {role: messina_recording_app, username: messina_recording_app, resource: <all roles>, permission: DESCRIBE}
  - {role: messina_recording_app, username: messina_recording_app, resource: <role messina_recording Readers>, permission: ALTER}
- {run: CREATE SERVICE LEVEL messina_recording_level WITH TIMEOUT = 1500ms AND WORKLOAD_TYPE = 'batch'}
- {run: ATTACH SERVICE LEVEL messina_recording_level TO messina_recording_app}
