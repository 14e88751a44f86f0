- {run: 'CREATE TABLE t (k int, c int, s int STATIC, v int, w int, tags set<int>, PRIMARY KEY (k, c)) WITH cdc = {''enabled'': true}'}
- {run: 'CREATE TABLE other (k int PRIMARY KEY, v int) WITH cdc = {''enabled'': true}'}
- run: BEGIN BATCH INSERT INTO t (k, c, v) VALUES (1, 2, 2); INSERT INTO t (k, c, v) VALUES (1, 1, 1); UPDATE t SET s = 1 WHERE k = 1; APPLY BATCH
  logged:
  - table: t
    after: 0
    rows:
    - {cdc$operation: 1, k: 1, s: 1}
    - {c: 1, cdc$operation: 2, k: 1, v: 1}
    - {c: 2, cdc$end_of_batch: true, cdc$operation: 2, k: 1, v: 2}
- run: BEGIN BATCH INSERT INTO t (k, c, v) VALUES (2, 1, 1); INSERT INTO t (k, c, v) VALUES (3, 1, 1); INSERT INTO other (k, v) VALUES (1, 1); APPLY BATCH
  logged:
  - table: t
    after: 0
    rows:
    - {c: 1, cdc$end_of_batch: true, cdc$operation: 2, k: 2, v: 1}
  - table: t
    after: 0
    rows:
    - {c: 1, cdc$end_of_batch: true, cdc$operation: 2, k: 3, v: 1}
  - table: other
    after: 0
    rows:
    - {cdc$end_of_batch: true, cdc$operation: 2, k: 1, v: 1}
- run: BEGIN UNLOGGED BATCH UPDATE t SET v = 1 WHERE k = 4 AND c = 1; UPDATE t SET w = 2 WHERE k = 4 AND c = 1; APPLY BATCH
  logged:
  - table: t
    after: 0
    rows:
    - {c: 1, cdc$end_of_batch: true, cdc$operation: 1, k: 4, v: 1, w: 2}
- run: BEGIN UNLOGGED BATCH UPDATE t SET v = 9 WHERE k = 4 AND c = 2; UPDATE t SET v = 3 WHERE k = 4 AND c = 2; APPLY BATCH
  logged:
  - table: t
    after: 0
    rows:
    - {c: 2, cdc$end_of_batch: true, cdc$operation: 1, k: 4, v: 9}
- run: BEGIN BATCH INSERT INTO t (k, c, v) VALUES (5, 1, 1) USING TIMESTAMP $now-2; UPDATE t USING TIMESTAMP $now-1 SET w = 1 WHERE k = 5 AND c = 1; APPLY BATCH
  logged:
  - table: t
    after: -1
    rows:
    - {c: 1, cdc$end_of_batch: true, cdc$operation: 1, k: 5, w: 1}
  - table: t
    after: -2
    rows:
    - {c: 1, cdc$end_of_batch: true, cdc$operation: 2, k: 5, v: 1}
- run: BEGIN BATCH DELETE FROM t USING TIMESTAMP $now-1 WHERE k = 2; INSERT INTO t (k, c, v) VALUES (2, 5, 5); APPLY BATCH
  logged:
  - table: t
    after: -1
    rows:
    - {cdc$end_of_batch: true, cdc$operation: 4, k: 2}
  - table: t
    after: 0
    rows:
    - {c: 5, cdc$end_of_batch: true, cdc$operation: 2, k: 2, v: 5}
- run: BEGIN BATCH DELETE FROM t WHERE k = 1 AND c = 1; INSERT INTO t (k, c, v) VALUES (1, 3, 3); DELETE FROM t WHERE k = 1 AND c > 7; APPLY BATCH
  logged:
  - table: t
    after: 0
    rows:
    - {c: 3, cdc$operation: 2, k: 1, v: 3}
    - {c: 1, cdc$operation: 3, k: 1}
    - {c: 7, cdc$operation: 6, k: 1}
    - {cdc$end_of_batch: true, cdc$operation: 7, k: 1}
- run: BEGIN BATCH INSERT INTO t (k, c, v) VALUES (6, 1, 1); DELETE FROM t WHERE k = 6 AND c = 1; APPLY BATCH
  logged:
  - table: t
    after: 0
    rows:
    - {c: 1, cdc$operation: 2, k: 6, v: 1}
    - {c: 1, cdc$end_of_batch: true, cdc$operation: 3, k: 6}
- run: BEGIN BATCH INSERT INTO t (k, c, v) VALUES (7, 1, 1); DELETE FROM t WHERE k = 7; APPLY BATCH
  logged:
  - table: t
    after: 0
    rows:
    - {c: 1, cdc$operation: 2, k: 7, v: 1}
    - {cdc$end_of_batch: true, cdc$operation: 4, k: 7}
- run: BEGIN BATCH INSERT INTO t (k, c, v) VALUES (8, 2, 1); DELETE FROM t WHERE k = 8 AND c > 1 AND c < 3; APPLY BATCH
  logged:
  - table: t
    after: 0
    rows:
    - {c: 2, cdc$operation: 2, k: 8, v: 1}
    - {c: 1, cdc$operation: 6, k: 8}
    - {c: 3, cdc$end_of_batch: true, cdc$operation: 8, k: 8}
- run: BEGIN BATCH DELETE FROM t WHERE k = 9 AND c > 1 AND c < 5; DELETE FROM t WHERE k = 9 AND c > 3 AND c < 8; APPLY BATCH
  logged:
  - table: t
    after: 0
    rows:
    - {c: 1, cdc$operation: 6, k: 9}
    - {c: 8, cdc$end_of_batch: true, cdc$operation: 8, k: 9}
- run: BEGIN BATCH UPDATE t SET tags = {1} WHERE k = 4 AND c = 1; UPDATE t SET tags = tags + {2} WHERE k = 4 AND c = 1; APPLY BATCH
  logged:
  - table: t
    after: 0
    rows:
    - c: 1
      cdc$deleted_tags: true
      cdc$end_of_batch: true
      cdc$operation: 1
      k: 4
      tags: [1, 2]
- run: SELECT * FROM t
  rows:
  - {k: 5, c: 1, v: 1, w: 1}
  - {k: 1, c: 2, s: 1, v: 2}
  - {k: 1, c: 3, s: 1, v: 3}
  - {k: 2, c: 5, v: 5}
  - k: 4
    c: 1
    tags: [1, 2]
    v: 1
    w: 2
  - {k: 4, c: 2, v: 9}
  - {k: 3, c: 1, v: 1}
- run: SELECT * FROM other
  rows:
  - {k: 1, v: 1}
