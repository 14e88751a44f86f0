- {run: 'CREATE TYPE address (city text, zip int)'}
- {run: 'CREATE TABLE t (k int PRIMARY KEY, v int, u address)'}
- {run: 'INSERT INTO t (k, v, u) VALUES (1, 1, {city: ''Scilla''})'}
- {run: GET /storage_service/hostid/local, status: 200, body: 00000000-0000-0000-0000-000000000001}
- run: GET /storage_service/host_id
  status: 200
  body:
  - {key: 192.0.2.1, value: 00000000-0000-0000-0000-000000000001}
- {run: GET /storage_service/operation_mode, status: 200, body: NORMAL}
- {run: GET /storage_service/native_transport, status: 200, body: true}
- run: GET /gossiper/endpoint/down/
  status: 200
  body: []
- run: GET /storage_service/keyspaces?replication=tablets
  status: 200
  body: []
- run: GET /storage_service/keyspaces?type=non_local_strategy&replication=vnodes
  status: 200
  body: [messina_recording]
- run: GET /column_family/
  status: 200
  body:
  - {ks: messina_recording, cf: t, type: ColumnFamilies}
- {run: 'GET /column_family/metrics/write/messina_recording:t', status: 200, body: 1}
- run: GET /column_family/metrics/write/messina_recording:absent
  status: 400
  body: {message: Can't find a column family absent in keyspace messina_recording, code: 400}
- run: GET /storage_service/no_such_path
  status: 404
  body: {message: Not found, code: 404}
- {run: POST /storage_service/keyspace_flush/messina_recording, status: 200, body: null}
- run: POST /storage_service/keyspace_flush/absent
  status: 400
  body: {message: Can't find a keyspace absent, code: 400}
- {run: POST /storage_service/keyspace_cleanup/messina_recording, status: 200, body: 0}
- {run: 'POST /storage_service/snapshots?tag=saved&kn=messina_recording&cf=t', status: 200, body: null}
- run: POST /storage_service/snapshots?tag=saved&kn=messina_recording&cf=t
  status: 500
  body: {message: 'std::runtime_error (Keyspace messina_recording: snapshot saved already exists.)', code: 500}
- run: POST /storage_service/snapshots?tag=other&kn=absent
  status: 400
  body: {message: Can't find a keyspace absent, code: 400}
- run: POST /storage_service/snapshots?tag=other&kn=messina_recording&cf=absent
  status: 500
  body: {message: 'data_dictionary::no_such_column_family (Can''t find a column family absent in keyspace messina_recording)', code: 500}
- run: POST /storage_service/snapshots?tag=other&cf=t
  status: 400
  body: {message: The keyspace of column families must be specified, code: 400}
- run: POST /storage_service/snapshots?kn=messina_recording
  status: 500
  body: {message: 'std::runtime_error (You must supply a snapshot name.)', code: 500}
- run: GET /storage_service/snapshots
  status: 200
  body:
  - key: saved
    value:
    - {ks: messina_recording, cf: t, total: 40960, live: 0}
- {run: KEEP FILES t saved}
- {run: TRUNCATE t}
- run: GET /storage_service/snapshots
  status: 200
  body:
  - key: 1700000000000-t
    value:
    - {ks: messina_recording, cf: t, total: 40960, live: 40960}
  - key: saved
    value:
    - {ks: messina_recording, cf: t, total: 40960, live: 40960}
- {run: 'POST /storage_service/sstables/messina_recording?cf=t&load_and_stream=true&primary_replica_only=false', status: 200, body: null}
- run: POST /storage_service/sstables/messina_recording?cf=absent&load_and_stream=true
  status: 500
  body: {message: 'Failed to load new sstables: data_dictionary::no_such_column_family (Can''t find a column family absent in keyspace messina_recording)', code: 500}
- {run: UPLOAD t saved TO messina_recording t}
- {run: 'POST /storage_service/sstables/messina_recording?cf=t&load_and_stream=true&primary_replica_only=true', status: 200, body: null}
- run: SELECT * FROM t
  rows:
  - k: 1
    u: [Scilla, null]
    v: 1
- {run: 'CREATE TABLE beside (k int PRIMARY KEY, v int, u address)'}
- {run: UPLOAD t saved TO messina_recording beside}
- {run: 'POST /storage_service/sstables/messina_recording?cf=beside&load_and_stream=true', status: 200, body: null}
- run: SELECT * FROM beside
  rows:
  - k: 1
    u: [Scilla, null]
    v: 1
- {run: 'CREATE TABLE lacking (k int PRIMARY KEY, u address)'}
- {run: UPLOAD t saved TO messina_recording lacking}
- run: POST /storage_service/sstables/messina_recording?cf=lacking&load_and_stream=true
  status: 500
  body: {message: 'Failed to load new sstables: sstables::malformed_sstable_exception (Failed to read partition from SSTable due to Column v missing in current schema)', code: 500}
- {run: 'CREATE TABLE retyped (k int PRIMARY KEY, v text, u address)'}
- {run: UPLOAD t saved TO messina_recording retyped}
- run: POST /storage_service/sstables/messina_recording?cf=retyped&load_and_stream=true
  status: 500
  body: {message: 'Failed to load new sstables: sstables::malformed_sstable_exception (Failed to read partition from SSTable due to v definition in serialization header does not match schema', code: 500}
- {run: 'CREATE KEYSPACE messina_recording_other WITH replication = {''class'': ''NetworkTopologyStrategy'', ''replication_factor'': 1} AND tablets = {''enabled'': false}'}
- {run: 'CREATE TYPE messina_recording_other.address (city text, zip int)'}
- {run: 'CREATE TABLE messina_recording_other.t (k int PRIMARY KEY, v int, u address)'}
- {run: UPLOAD t saved TO messina_recording_other t}
- run: POST /storage_service/sstables/messina_recording_other?cf=t&load_and_stream=true
  status: 500
  body: {message: 'Failed to load new sstables: sstables::malformed_sstable_exception (Failed to read partition from SSTable due to u definition in serialization header does not match schema', code: 500}
- {run: 'CREATE TABLE in_list (k int PRIMARY KEY, v list<frozen<address>>)'}
- {run: 'CREATE TABLE in_tuple (k int PRIMARY KEY, v tuple<int, frozen<address>>)'}
- {run: 'CREATE TABLE in_key (k frozen<address>, c frozen<address>, v int, PRIMARY KEY (k, c))'}
- {run: 'CREATE TABLE messina_recording_other.in_list (k int PRIMARY KEY, v list<frozen<address>>)'}
- {run: 'CREATE TABLE messina_recording_other.in_tuple (k int PRIMARY KEY, v tuple<int, frozen<address>>)'}
- {run: 'CREATE TABLE messina_recording_other.in_key (k frozen<address>, c frozen<address>, v int, PRIMARY KEY (k, c))'}
- {run: 'INSERT INTO in_list (k, v) VALUES (1, [{zip: 1}])'}
- {run: 'INSERT INTO in_tuple (k, v) VALUES (1, (1, {zip: 1}))'}
- {run: 'INSERT INTO in_key (k, c, v) VALUES ({zip: 1}, {zip: 2}, 1)'}
- {run: 'POST /storage_service/snapshots?tag=nested&kn=messina_recording&cf=in_list,in_tuple,in_key', status: 200, body: null}
- {run: UPLOAD in_list nested TO messina_recording_other in_list}
- run: POST /storage_service/sstables/messina_recording_other?cf=in_list&load_and_stream=true
  status: 500
  body: {message: 'Failed to load new sstables: sstables::malformed_sstable_exception (Failed to read partition from SSTable due to v definition in serialization header does not match schema', code: 500}
- {run: UPLOAD in_tuple nested TO messina_recording_other in_tuple}
- run: POST /storage_service/sstables/messina_recording_other?cf=in_tuple&load_and_stream=true
  status: 500
  body: {message: 'Failed to load new sstables: sstables::malformed_sstable_exception (Failed to read partition from SSTable due to v definition in serialization header does not match schema', code: 500}
- {run: UPLOAD in_key nested TO messina_recording_other in_key}
- {run: 'POST /storage_service/sstables/messina_recording_other?cf=in_key&load_and_stream=true', status: 200, body: null}
- run: SELECT * FROM messina_recording_other.in_key
  rows:
  - k: [null, 1]
    c: [null, 2]
    v: 1
- {run: 'DELETE /storage_service/snapshots?kn=messina_recording', status: 200, body: null}
- {run: 'CREATE MATERIALIZED VIEW by_v AS SELECT k, v FROM beside WHERE k IS NOT NULL AND v IS NOT NULL PRIMARY KEY (v, k)'}
- run: GET /storage_service/view_build_statuses/messina_recording/absent
  status: 200
  body: []
- {run: 'POST /storage_service/sstables/messina_recording?cf=by_v&load_and_stream=true', status: 200, body: null}
- run: POST /storage_service/snapshots?tag=of_view&kn=messina_recording&cf=by_v
  status: 500
  body: {message: 'std::invalid_argument (Do not take a snapshot of a materialized view or a secondary index by itself', code: 500}
- {run: 'POST /storage_service/repair_async/messina_recording?primaryRange=true&columnFamilies=t', status: 200, body: 1}
- run: POST /storage_service/repair_async/messina_recording?columnFamilies=absent
  status: 500
  body: {message: 'data_dictionary::no_such_column_family (Can''t find a column family absent in keyspace messina_recording)', code: 500}
- run: GET /storage_service/repair_async/messina_recording?id=2000000000
  status: 400
  body: {message: unknown repair id 2000000000, code: 400}
- {run: 'DELETE /storage_service/snapshots?tag=of_view', status: 200, body: null}
- {run: 'POST /storage_service/snapshots?tag=with_view&kn=messina_recording&cf=beside', status: 200, body: null}
- run: GET /storage_service/snapshots
  status: 200
  body:
  - key: with_view
    value:
    - {ks: messina_recording, cf: by_v, total: 40960, live: 0}
    - {ks: messina_recording, cf: beside, total: 40960, live: 0}
- {run: 'DELETE /storage_service/snapshots?tag=with_view', status: 200, body: null}
- {run: DROP TABLE t}
- run: GET /storage_service/snapshots
  status: 200
  body:
  - key: pre-drop-1700000000000
    value:
    - {ks: messina_recording, cf: t, total: 40960, live: 40960}
- {run: 'DELETE /storage_service/snapshots?tag=absent', status: 200, body: null}
- {run: 'DELETE /storage_service/snapshots?kn=messina_recording', status: 200, body: null}
- run: GET /storage_service/snapshots
  status: 200
  body: []
