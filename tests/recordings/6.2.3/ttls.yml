- {run: 'CREATE TABLE t (k int, c int, v int, w int, s set<int>, st int STATIC, PRIMARY KEY (k, c)) WITH cdc = {''enabled'': true}'}
- run: INSERT INTO t (k, c, v) VALUES (1, 1, 1) USING TTL 9000
  logged:
  - table: t
    after: 0
    rows:
    - {c: 1, cdc$end_of_batch: true, cdc$operation: 2, cdc$ttl: 9000, k: 1, v: 1}
- run: INSERT INTO t (k, c) VALUES (1, 2) USING TTL 9000
  logged:
  - table: t
    after: 0
    rows:
    - {c: 2, cdc$end_of_batch: true, cdc$operation: 2, cdc$ttl: 9000, k: 1}
- run: INSERT INTO t (k, c, v, w) VALUES (1, 3, 1, null) USING TTL 9000
  logged:
  - table: t
    after: 0
    rows:
    - {c: 3, cdc$operation: 2, cdc$ttl: 9000, k: 1, v: 1}
    - {c: 3, cdc$deleted_w: true, cdc$end_of_batch: true, cdc$operation: 1, k: 1}
- run: INSERT INTO t (k, c, v, s) VALUES (1, 4, 1, {1}) USING TTL 9000
  logged:
  - table: t
    after: 0
    rows:
    - {c: 4, cdc$operation: 2, cdc$ttl: 9000, k: 1, v: 1}
    - {c: 4, cdc$deleted_s: true, cdc$operation: 1, k: 1}
    - c: 4
      cdc$end_of_batch: true
      cdc$operation: 1
      cdc$ttl: 9000
      k: 1
      s: [1]
- run: UPDATE t USING TTL 9000 SET s = s + {2} WHERE k = 1 AND c = 4
  logged:
  - table: t
    after: 0
    rows:
    - c: 4
      cdc$end_of_batch: true
      cdc$operation: 1
      cdc$ttl: 9000
      k: 1
      s: [2]
- run: UPDATE t USING TTL 9000 SET s = s - {1}, w = 2 WHERE k = 1 AND c = 4
  logged:
  - table: t
    after: 0
    rows:
    - c: 4
      cdc$deleted_elements_s: [1]
      cdc$operation: 1
      k: 1
    - {c: 4, cdc$end_of_batch: true, cdc$operation: 1, cdc$ttl: 9000, k: 1, w: 2}
- run: UPDATE t USING TTL 9000 SET v = null WHERE k = 1 AND c = 1
  logged:
  - table: t
    after: 0
    rows:
    - {c: 1, cdc$deleted_v: true, cdc$end_of_batch: true, cdc$operation: 1, k: 1}
- run: UPDATE t USING TTL 0 SET v = 2 WHERE k = 1 AND c = 2
  logged:
  - table: t
    after: 0
    rows:
    - {c: 2, cdc$end_of_batch: true, cdc$operation: 1, k: 1, v: 2}
- run: UPDATE t USING TTL 9000 SET st = 1, v = 3 WHERE k = 1 AND c = 5
  logged:
  - table: t
    after: 0
    rows:
    - {cdc$operation: 1, cdc$ttl: 9000, k: 1, st: 1}
    - {c: 5, cdc$end_of_batch: true, cdc$operation: 1, cdc$ttl: 9000, k: 1, v: 3}
- run: BEGIN BATCH UPDATE t USING TTL 8000 SET v = 1 WHERE k = 1 AND c = 6; UPDATE t USING TTL 9000 SET w = 1 WHERE k = 1 AND c = 6; APPLY BATCH
  logged:
  - table: t
    after: 0
    rows:
    - {c: 6, cdc$operation: 1, cdc$ttl: 8000, k: 1, v: 1}
    - {c: 6, cdc$end_of_batch: true, cdc$operation: 1, cdc$ttl: 9000, k: 1, w: 1}
- run: SELECT * FROM t
  rows:
  - {k: 1, c: 1, st: 1}
  - {k: 1, c: 2, st: 1, v: 2}
  - {k: 1, c: 3, st: 1, v: 1}
  - k: 1
    c: 4
    st: 1
    s: [2]
    v: 1
    w: 2
  - {k: 1, c: 5, st: 1, v: 3}
  - {k: 1, c: 6, st: 1, v: 1, w: 1}
- {run: 'CREATE TABLE by_default (k int PRIMARY KEY, v int) WITH default_time_to_live = 9000 AND cdc = {''enabled'': true, ''ttl'': 0}'}
- run: INSERT INTO by_default (k, v) VALUES (1, 1)
  logged:
  - table: by_default
    after: 0
    rows:
    - {cdc$end_of_batch: true, cdc$operation: 2, cdc$ttl: 9000, k: 1, v: 1}
- run: INSERT INTO by_default (k, v) VALUES (2, 2) USING TTL 0
  logged:
  - table: by_default
    after: 0
    rows:
    - {cdc$end_of_batch: true, cdc$operation: 2, k: 2, v: 2}
- run: DELETE FROM by_default WHERE k = 3
  logged:
  - table: by_default
    after: 0
    rows:
    - {cdc$end_of_batch: true, cdc$operation: 4, k: 3}
- run: SELECT TTL(v) AS ttl FROM by_default WHERE k = 2
  rows:
  - {}
- run: SELECT TTL(v) AS ttl FROM by_default_scylla_cdc_log
  rows:
  - {}
  - {}
  - {}
- run: SELECT * FROM by_default
  rows:
  - {k: 1, v: 1}
  - {k: 2, v: 2}
