-- One node's REST API. Lists are cut down to what concerns this keyspace.
CREATE TYPE address (city text, zip int)
CREATE TABLE t (k int PRIMARY KEY, v int, u address)
INSERT INTO t (k, v, u) VALUES (1, 1, {city: 'Scilla'})
GET /storage_service/hostid/local
GET /storage_service/host_id
GET /storage_service/operation_mode
GET /storage_service/native_transport
GET /gossiper/endpoint/down/
GET /storage_service/keyspaces?replication=tablets
GET /storage_service/keyspaces?type=non_local_strategy&replication=vnodes
GET /column_family/
GET /column_family/metrics/write/messina_recording:t
GET /column_family/metrics/write/messina_recording:absent
GET /storage_service/no_such_path
POST /storage_service/keyspace_flush/messina_recording
POST /storage_service/keyspace_flush/absent
POST /storage_service/keyspace_cleanup/messina_recording

-- Snapshots
POST /storage_service/snapshots?tag=saved&kn=messina_recording&cf=t
POST /storage_service/snapshots?tag=saved&kn=messina_recording&cf=t
POST /storage_service/snapshots?tag=other&kn=absent
POST /storage_service/snapshots?tag=other&kn=messina_recording&cf=absent
POST /storage_service/snapshots?tag=other&cf=t
POST /storage_service/snapshots?kn=messina_recording
GET /storage_service/snapshots
KEEP FILES t saved
TRUNCATE t
GET /storage_service/snapshots

-- Loads
POST /storage_service/sstables/messina_recording?cf=t&load_and_stream=true&primary_replica_only=false
POST /storage_service/sstables/messina_recording?cf=absent&load_and_stream=true
UPLOAD t saved TO messina_recording t
POST /storage_service/sstables/messina_recording?cf=t&load_and_stream=true&primary_replica_only=true
SELECT * FROM t
CREATE TABLE beside (k int PRIMARY KEY, v int, u address)
UPLOAD t saved TO messina_recording beside
POST /storage_service/sstables/messina_recording?cf=beside&load_and_stream=true
SELECT * FROM beside
CREATE TABLE lacking (k int PRIMARY KEY, u address)
UPLOAD t saved TO messina_recording lacking
POST /storage_service/sstables/messina_recording?cf=lacking&load_and_stream=true
CREATE TABLE retyped (k int PRIMARY KEY, v text, u address)
UPLOAD t saved TO messina_recording retyped
POST /storage_service/sstables/messina_recording?cf=retyped&load_and_stream=true

-- A user type's values load into no other keyspace, however the type is held.
CREATE KEYSPACE messina_recording_other WITH replication = {'class': 'NetworkTopologyStrategy', 'replication_factor': 1}
    AND tablets = {'enabled': false}
CREATE TYPE messina_recording_other.address (city text, zip int)
CREATE TABLE messina_recording_other.t (k int PRIMARY KEY, v int, u address)
UPLOAD t saved TO messina_recording_other t
POST /storage_service/sstables/messina_recording_other?cf=t&load_and_stream=true
CREATE TABLE in_list (k int PRIMARY KEY, v list<frozen<address>>)
CREATE TABLE in_tuple (k int PRIMARY KEY, v tuple<int, frozen<address>>)
CREATE TABLE in_key (k frozen<address>, c frozen<address>, v int, PRIMARY KEY (k, c))
CREATE TABLE messina_recording_other.in_list (k int PRIMARY KEY, v list<frozen<address>>)
CREATE TABLE messina_recording_other.in_tuple (k int PRIMARY KEY, v tuple<int, frozen<address>>)
CREATE TABLE messina_recording_other.in_key (k frozen<address>, c frozen<address>, v int, PRIMARY KEY (k, c))
INSERT INTO in_list (k, v) VALUES (1, [{zip: 1}])
INSERT INTO in_tuple (k, v) VALUES (1, (1, {zip: 1}))
INSERT INTO in_key (k, c, v) VALUES ({zip: 1}, {zip: 2}, 1)
POST /storage_service/snapshots?tag=nested&kn=messina_recording&cf=in_list,in_tuple,in_key
UPLOAD in_list nested TO messina_recording_other in_list
POST /storage_service/sstables/messina_recording_other?cf=in_list&load_and_stream=true
UPLOAD in_tuple nested TO messina_recording_other in_tuple
POST /storage_service/sstables/messina_recording_other?cf=in_tuple&load_and_stream=true
UPLOAD in_key nested TO messina_recording_other in_key
POST /storage_service/sstables/messina_recording_other?cf=in_key&load_and_stream=true
SELECT * FROM messina_recording_other.in_key

-- Views, repair, and clearing
DELETE /storage_service/snapshots?kn=messina_recording
CREATE MATERIALIZED VIEW by_v AS SELECT k, v FROM beside WHERE k IS NOT NULL AND v IS NOT NULL PRIMARY KEY (v, k)
GET /storage_service/view_build_statuses/messina_recording/absent
POST /storage_service/sstables/messina_recording?cf=by_v&load_and_stream=true
POST /storage_service/snapshots?tag=of_view&kn=messina_recording&cf=by_v
POST /storage_service/repair_async/messina_recording?primaryRange=true&columnFamilies=t
POST /storage_service/repair_async/messina_recording?columnFamilies=absent
GET /storage_service/repair_async/messina_recording?id=2000000000
DELETE /storage_service/snapshots?tag=of_view
POST /storage_service/snapshots?tag=with_view&kn=messina_recording&cf=beside
GET /storage_service/snapshots
DELETE /storage_service/snapshots?tag=with_view
DROP TABLE t
GET /storage_service/snapshots
DELETE /storage_service/snapshots?tag=absent
DELETE /storage_service/snapshots?kn=messina_recording
GET /storage_service/snapshots
