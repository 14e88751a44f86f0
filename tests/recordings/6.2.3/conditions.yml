- {run: 'CREATE TABLE t (k int, c int, s int STATIC, v int, tags set<int>, PRIMARY KEY (k, c)) WITH cdc = {''enabled'': true}'}
- run: INSERT INTO t (k, c, v) VALUES (1, 1, 1) IF NOT EXISTS
  rows:
  - {'[applied]': true}
  logged:
  - table: t
    after: the server's time
    rows:
    - {c: 1, cdc$end_of_batch: true, cdc$operation: 2, k: 1, v: 1}
- run: INSERT INTO t (k, c, v) VALUES (1, 1, 2) IF NOT EXISTS
  rows:
  - {'[applied]': false, k: 1, c: 1, v: 1}
- run: UPDATE t SET v = 3 WHERE k = 1 AND c = 1 IF v = 1
  rows:
  - {'[applied]': true, v: 1}
  logged:
  - table: t
    after: the server's time
    rows:
    - {c: 1, cdc$end_of_batch: true, cdc$operation: 1, k: 1, v: 3}
- run: UPDATE t SET v = 4 WHERE k = 1 AND c = 1 IF v = 1
  rows:
  - {'[applied]': false, v: 3}
- run: UPDATE t SET tags = {1} WHERE k = 1 AND c = 1 IF EXISTS
  rows:
  - {'[applied]': true, k: 1, c: 1, v: 3}
  logged:
  - table: t
    after: the server's time
    rows:
    - c: 1
      cdc$deleted_tags: true
      cdc$end_of_batch: true
      cdc$operation: 1
      k: 1
      tags: [1]
- run: UPDATE t SET v = 1 WHERE k = 1 AND c = 9 IF EXISTS
  rows:
  - {'[applied]': false}
- run: UPDATE t SET s = 1 WHERE k = 1 IF s = null
  rows:
  - {'[applied]': true}
  logged:
  - table: t
    after: the server's time
    rows:
    - {cdc$end_of_batch: true, cdc$operation: 1, k: 1, s: 1}
- run: INSERT INTO t (k, c, v) VALUES (1, 2, 2) IF NOT EXISTS USING TTL 9000
  rows:
  - {'[applied]': true}
  logged:
  - table: t
    after: the server's time
    rows:
    - {c: 2, cdc$end_of_batch: true, cdc$operation: 2, cdc$ttl: 9000, k: 1, v: 2}
- run: BEGIN BATCH UPDATE t SET s = 2 WHERE k = 1 IF s = 1; INSERT INTO t (k, c, v) VALUES (1, 3, 3); APPLY BATCH
  rows:
  - {'[applied]': true, k: 1, s: 1}
  - {'[applied]': true, k: 1, s: 1}
  logged:
  - table: t
    after: the server's time
    rows:
    - {cdc$operation: 1, k: 1, s: 2}
    - {c: 3, cdc$end_of_batch: true, cdc$operation: 2, k: 1, v: 3}
- run: BEGIN BATCH UPDATE t SET s = 3 WHERE k = 1 IF s = 1; INSERT INTO t (k, c, v) VALUES (1, 4, 4); APPLY BATCH
  rows:
  - {'[applied]': false, k: 1, s: 2}
  - {'[applied]': false, k: 1, s: 2}
- run: DELETE FROM t WHERE k = 1 AND c = 2 IF v > 1
  rows:
  - {'[applied]': true, v: 2}
  logged:
  - table: t
    after: the server's time
    rows:
    - {c: 2, cdc$end_of_batch: true, cdc$operation: 3, k: 1}
- run: DELETE FROM t WHERE k = 1 AND c = 2 IF EXISTS
  rows:
  - {'[applied]': false}
- run: SELECT * FROM t
  rows:
  - k: 1
    c: 1
    s: 2
    tags: [1]
    v: 3
  - {k: 1, c: 3, s: 2, v: 3}
