- {run: 'CREATE TABLE t (k int, c int, d int, s int STATIC, v int, w int, PRIMARY KEY (k, c, d)) WITH CLUSTERING ORDER BY (c DESC, d ASC) AND cdc = {''enabled'': true}'}
- run: INSERT INTO t (k, c, d) VALUES (1, 1, 1)
  logged:
  - table: t
    after: 0
    rows:
    - {c: 1, cdc$end_of_batch: true, cdc$operation: 2, d: 1, k: 1}
- run: INSERT INTO t (k, c, d, v, w) VALUES (1, 2, 1, 5, null)
  logged:
  - table: t
    after: 0
    rows:
    - {c: 2, cdc$deleted_w: true, cdc$end_of_batch: true, cdc$operation: 2, d: 1, k: 1, v: 5}
- run: INSERT INTO t (k, c, d, s, v) VALUES (1, 2, 2, 9, 6)
  logged:
  - table: t
    after: 0
    rows:
    - {cdc$operation: 1, k: 1, s: 9}
    - {c: 2, cdc$end_of_batch: true, cdc$operation: 2, d: 2, k: 1, v: 6}
- run: INSERT INTO t (k, s) VALUES (2, 1)
  logged:
  - table: t
    after: 0
    rows:
    - {cdc$end_of_batch: true, cdc$operation: 1, k: 2, s: 1}
- run: UPDATE t SET v = 7 WHERE k = 1 AND c = 3 AND d = 1
  logged:
  - table: t
    after: 0
    rows:
    - {c: 3, cdc$end_of_batch: true, cdc$operation: 1, d: 1, k: 1, v: 7}
- run: UPDATE t SET v = 8 WHERE k = 1 AND c IN (4, 5, 6, 7, 8) AND d IN (1, 2)
  logged:
  - table: t
    after: 0
    rows:
    - {c: 8, cdc$operation: 1, d: 1, k: 1, v: 8}
    - {c: 8, cdc$operation: 1, d: 2, k: 1, v: 8}
    - {c: 7, cdc$operation: 1, d: 1, k: 1, v: 8}
    - {c: 7, cdc$operation: 1, d: 2, k: 1, v: 8}
    - {c: 6, cdc$operation: 1, d: 1, k: 1, v: 8}
    - {c: 6, cdc$operation: 1, d: 2, k: 1, v: 8}
    - {c: 5, cdc$operation: 1, d: 1, k: 1, v: 8}
    - {c: 5, cdc$operation: 1, d: 2, k: 1, v: 8}
    - {c: 4, cdc$operation: 1, d: 1, k: 1, v: 8}
    - {c: 4, cdc$end_of_batch: true, cdc$operation: 1, d: 2, k: 1, v: 8}
- run: UPDATE t SET v = null WHERE k = 1 AND c = 3 AND d = 1
  logged:
  - table: t
    after: 0
    rows:
    - {c: 3, cdc$deleted_v: true, cdc$end_of_batch: true, cdc$operation: 1, d: 1, k: 1}
- run: DELETE v FROM t WHERE k = 1 AND c = 2 AND d = 1
  logged:
  - table: t
    after: 0
    rows:
    - {c: 2, cdc$deleted_v: true, cdc$end_of_batch: true, cdc$operation: 1, d: 1, k: 1}
- run: UPDATE t SET s = 10 WHERE k = 1
  logged:
  - table: t
    after: 0
    rows:
    - {cdc$end_of_batch: true, cdc$operation: 1, k: 1, s: 10}
- run: DELETE s FROM t WHERE k = 2
  logged:
  - table: t
    after: 0
    rows:
    - {cdc$deleted_s: true, cdc$end_of_batch: true, cdc$operation: 1, k: 2}
- run: DELETE FROM t WHERE k = 1 AND c = 4 AND d = 1
  logged:
  - table: t
    after: 0
    rows:
    - {c: 4, cdc$end_of_batch: true, cdc$operation: 3, d: 1, k: 1}
- run: DELETE FROM t WHERE k = 1 AND c = 5
  logged:
  - table: t
    after: 0
    rows:
    - {c: 5, cdc$operation: 5, k: 1}
    - {c: 5, cdc$end_of_batch: true, cdc$operation: 7, k: 1}
- run: DELETE FROM t WHERE k = 1 AND c = 6 AND d > 1
  logged:
  - table: t
    after: 0
    rows:
    - {c: 6, cdc$operation: 6, d: 1, k: 1}
    - {c: 6, cdc$end_of_batch: true, cdc$operation: 7, k: 1}
- run: DELETE FROM t WHERE k = 1 AND c > 7
  logged:
  - table: t
    after: 0
    rows:
    - {cdc$operation: 5, k: 1}
    - {c: 7, cdc$end_of_batch: true, cdc$operation: 8, k: 1}
- run: DELETE FROM t WHERE k = 1 AND c >= 0 AND c < 2
  logged:
  - table: t
    after: 0
    rows:
    - {c: 2, cdc$operation: 6, k: 1}
    - {c: 0, cdc$end_of_batch: true, cdc$operation: 7, k: 1}
- run: DELETE FROM t WHERE k = 1 AND c <= -5
  logged:
  - table: t
    after: 0
    rows:
    - {c: -5, cdc$operation: 5, k: 1}
    - {cdc$end_of_batch: true, cdc$operation: 7, k: 1}
- {run: DELETE FROM t WHERE k = 1 AND c > 9 AND c < 3}
- run: INSERT INTO t (k, c, d, s, v) VALUES (3, 1, 1, 1, 1)
  logged:
  - table: t
    after: 0
    rows:
    - {cdc$operation: 1, k: 3, s: 1}
    - {c: 1, cdc$end_of_batch: true, cdc$operation: 2, d: 1, k: 3, v: 1}
- run: DELETE FROM t WHERE k = 3
  logged:
  - table: t
    after: 0
    rows:
    - {cdc$end_of_batch: true, cdc$operation: 4, k: 3}
- run: DELETE FROM t WHERE k IN (8, 9)
  logged:
  - table: t
    after: 0
    rows:
    - {cdc$end_of_batch: true, cdc$operation: 4, k: 8}
  - table: t
    after: 0
    rows:
    - {cdc$end_of_batch: true, cdc$operation: 4, k: 9}
- run: UPDATE t USING TIMESTAMP $now-1 SET w = 1 WHERE k = 1 AND c = 2 AND d = 2
  logged:
  - table: t
    after: -1
    rows:
    - {c: 2, cdc$end_of_batch: true, cdc$operation: 1, d: 2, k: 1, w: 1}
- run: UPDATE t SET s = 4 WHERE k = 4
  logged:
  - table: t
    after: 0
    rows:
    - {cdc$end_of_batch: true, cdc$operation: 1, k: 4, s: 4}
- run: SELECT * FROM t
  rows:
  - {k: 1, c: 7, d: 1, s: 10, v: 8}
  - {k: 1, c: 7, d: 2, s: 10, v: 8}
  - {k: 1, c: 6, d: 1, s: 10, v: 8}
  - {k: 1, c: 4, d: 2, s: 10, v: 8}
  - {k: 1, c: 2, d: 1, s: 10}
  - {k: 1, c: 2, d: 2, s: 10, v: 6, w: 1}
  - {k: 4, s: 4}
- {run: 'CREATE TABLE ascending (k int, c int, d int, v int, PRIMARY KEY (k, c, d)) WITH cdc = {''enabled'': true}'}
- run: UPDATE ascending SET v = 1 WHERE k = 1 AND c IN (1, 2, 3) AND d IN (1, 2, 3)
  logged:
  - table: ascending
    after: 0
    rows:
    - {c: 1, cdc$operation: 1, d: 1, k: 1, v: 1}
    - {c: 1, cdc$operation: 1, d: 2, k: 1, v: 1}
    - {c: 1, cdc$operation: 1, d: 3, k: 1, v: 1}
    - {c: 2, cdc$operation: 1, d: 1, k: 1, v: 1}
    - {c: 2, cdc$operation: 1, d: 2, k: 1, v: 1}
    - {c: 2, cdc$operation: 1, d: 3, k: 1, v: 1}
    - {c: 3, cdc$operation: 1, d: 1, k: 1, v: 1}
    - {c: 3, cdc$operation: 1, d: 2, k: 1, v: 1}
    - {c: 3, cdc$end_of_batch: true, cdc$operation: 1, d: 3, k: 1, v: 1}
- run: DELETE FROM ascending WHERE k = 1 AND (c, d) > (1, 2) AND (c, d) <= (3, 1)
  logged:
  - table: ascending
    after: 0
    rows:
    - {c: 1, cdc$operation: 6, d: 2, k: 1}
    - {c: 3, cdc$end_of_batch: true, cdc$operation: 7, d: 1, k: 1}
- run: SELECT * FROM ascending
  rows:
  - {k: 1, c: 1, d: 1, v: 1}
  - {k: 1, c: 1, d: 2, v: 1}
  - {k: 1, c: 3, d: 2, v: 1}
  - {k: 1, c: 3, d: 3, v: 1}
- {run: 'CREATE TABLE one_row (k int PRIMARY KEY, v int) WITH cdc = {''enabled'': true}'}
- run: INSERT INTO one_row (k, v) VALUES (1, 1)
  logged:
  - table: one_row
    after: 0
    rows:
    - {cdc$end_of_batch: true, cdc$operation: 2, k: 1, v: 1}
- run: 'INSERT INTO one_row JSON ''{"k": 2, "v": 2}'''
  logged:
  - table: one_row
    after: 0
    rows:
    - {cdc$end_of_batch: true, cdc$operation: 2, k: 2, v: 2}
- run: 'INSERT INTO one_row JSON ''{"k": 3}'' DEFAULT UNSET'
  logged:
  - table: one_row
    after: 0
    rows:
    - {cdc$end_of_batch: true, cdc$operation: 2, k: 3}
- run: DELETE FROM one_row WHERE k = 1
  logged:
  - table: one_row
    after: 0
    rows:
    - {cdc$end_of_batch: true, cdc$operation: 4, k: 1}
- run: SELECT * FROM one_row
  rows:
  - {k: 2, v: 2}
  - {k: 3}
- {run: 'CREATE TABLE keys_only (k int, c int, PRIMARY KEY (k, c)) WITH cdc = {''enabled'': true}'}
- run: INSERT INTO keys_only (k, c) VALUES (1, 1)
  logged:
  - table: keys_only
    after: 0
    rows:
    - {c: 1, cdc$end_of_batch: true, cdc$operation: 2, k: 1}
- run: SELECT * FROM keys_only
  rows:
  - {k: 1, c: 1}
