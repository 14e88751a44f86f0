- {run: 'CREATE TYPE address (city text, zip int)'}
- {run: 'CREATE TABLE t (k int, c int, s int STATIC, v int, w int, m map<int, int>, l list<int>, u address, PRIMARY KEY (k, c)) WITH cdc = {''enabled'': true, ''preimage'': ''full'', ''postimage'': true}'}
- run: 'INSERT INTO t (k, c, v, m) VALUES (1, 1, 1, {1: 1})'
  logged:
  - table: t
    after: 0
    rows:
    - c: 1
      cdc$deleted_m: true
      cdc$operation: 2
      k: 1
      m:
      - [1, 1]
      v: 1
    - c: 1
      cdc$end_of_batch: true
      cdc$operation: 9
      k: 1
      m:
      - [1, 1]
      v: 1
- run: UPDATE t SET w = 2 WHERE k = 1 AND c = 1
  logged:
  - table: t
    after: 0
    rows:
    - c: 1
      cdc$deleted_l: true
      cdc$deleted_u: true
      cdc$deleted_w: true
      cdc$operation: 0
      k: 1
      m:
      - [1, 1]
      v: 1
    - {c: 1, cdc$operation: 1, k: 1, w: 2}
    - c: 1
      cdc$end_of_batch: true
      cdc$operation: 9
      k: 1
      m:
      - [1, 1]
      v: 1
      w: 2
- run: UPDATE t SET v = null, m[2] = 2, l = l + [1], u.zip = 1 WHERE k = 1 AND c = 1
  logged:
  - table: t
    after: 0
    rows:
    - c: 1
      cdc$deleted_l: true
      cdc$deleted_u: true
      cdc$operation: 0
      k: 1
      m:
      - [1, 1]
      v: 1
      w: 2
    - c: 1
      cdc$deleted_v: true
      cdc$operation: 1
      k: 1
      l:
      - [00000000-0000-0000-0000-000000000001, 1]
      m:
      - [2, 2]
      u: [null, 1]
    - c: 1
      cdc$end_of_batch: true
      cdc$operation: 9
      k: 1
      l:
      - [00000000-0000-0000-0000-000000000001, 1]
      m:
      - [1, 1]
      - [2, 2]
      u: [null, 1]
      w: 2
- run: UPDATE t SET m = m - {1, 2}, u = null WHERE k = 1 AND c = 1
  logged:
  - table: t
    after: 0
    rows:
    - c: 1
      cdc$deleted_v: true
      cdc$operation: 0
      k: 1
      l:
      - [00000000-0000-0000-0000-000000000001, 1]
      m:
      - [1, 1]
      - [2, 2]
      u: [null, 1]
      w: 2
    - c: 1
      cdc$deleted_elements_m: [1, 2]
      cdc$deleted_u: true
      cdc$operation: 1
      k: 1
      u: [null, null]
    - c: 1
      cdc$end_of_batch: true
      cdc$operation: 9
      k: 1
      l:
      - [00000000-0000-0000-0000-000000000001, 1]
      m: []
      u: [null, null]
      w: 2
- run: UPDATE t SET s = 1 WHERE k = 1
  logged:
  - table: t
    after: 0
    rows:
    - {cdc$operation: 1, k: 1, s: 1}
    - {cdc$end_of_batch: true, cdc$operation: 9, k: 1, s: 1}
- run: UPDATE t SET s = 2, v = 2 WHERE k = 1 AND c = 2
  logged:
  - table: t
    after: 0
    rows:
    - {cdc$operation: 0, k: 1, s: 1}
    - {cdc$operation: 1, k: 1, s: 2}
    - {c: 2, cdc$operation: 1, k: 1, v: 2}
    - {cdc$operation: 9, k: 1, s: 2}
    - {c: 2, cdc$end_of_batch: true, cdc$operation: 9, k: 1, v: 2}
- run: UPDATE t SET v = 3 WHERE k = 1 AND c = 2 IF v = 2
  rows:
  - {'[applied]': true, v: 2}
  logged:
  - table: t
    after: the server's time
    rows:
    - {c: 2, cdc$deleted_l: true, cdc$deleted_m: true, cdc$deleted_u: true, cdc$deleted_w: true, cdc$operation: 0, k: 1, v: 2}
    - {c: 2, cdc$operation: 1, k: 1, v: 3}
    - {c: 2, cdc$end_of_batch: true, cdc$operation: 9, k: 1, v: 3}
- run: DELETE FROM t WHERE k = 1 AND c = 2
  logged:
  - table: t
    after: 0
    rows:
    - {c: 2, cdc$deleted_l: true, cdc$deleted_m: true, cdc$deleted_u: true, cdc$deleted_w: true, cdc$operation: 0, k: 1, v: 3}
    - {c: 2, cdc$end_of_batch: true, cdc$operation: 3, k: 1}
- run: DELETE FROM t WHERE k = 1 AND c = 9
  logged:
  - table: t
    after: 0
    rows:
    - {c: 9, cdc$end_of_batch: true, cdc$operation: 3, k: 1}
- run: DELETE FROM t WHERE k = 1 AND c > 5
  logged:
  - table: t
    after: 0
    rows:
    - {c: 5, cdc$operation: 6, k: 1}
    - {cdc$end_of_batch: true, cdc$operation: 7, k: 1}
- run: DELETE FROM t WHERE k = 2
  logged:
  - table: t
    after: 0
    rows:
    - {cdc$end_of_batch: true, cdc$operation: 4, k: 2}
- run: SELECT * FROM t
  rows:
  - k: 1
    c: 1
    s: 2
    l: [1]
    w: 2
- {run: 'CREATE TABLE touched (k int, c int, v int, w int, PRIMARY KEY (k, c)) WITH cdc = {''enabled'': true, ''preimage'': true}'}
- run: INSERT INTO touched (k, c, v, w) VALUES (1, 1, 1, 5)
  logged:
  - table: touched
    after: 0
    rows:
    - {c: 1, cdc$end_of_batch: true, cdc$operation: 2, k: 1, v: 1, w: 5}
- run: UPDATE touched SET v = 2 WHERE k = 1 AND c = 1
  logged:
  - table: touched
    after: 0
    rows:
    - {c: 1, cdc$operation: 0, k: 1, v: 1}
    - {c: 1, cdc$end_of_batch: true, cdc$operation: 1, k: 1, v: 2}
- run: INSERT INTO touched (k, c, v, w) VALUES (1, 2, 1, 5)
  logged:
  - table: touched
    after: 0
    rows:
    - {c: 2, cdc$end_of_batch: true, cdc$operation: 2, k: 1, v: 1, w: 5}
- run: DELETE FROM touched WHERE k = 1 AND c = 2
  logged:
  - table: touched
    after: 0
    rows:
    - {c: 2, cdc$operation: 0, k: 1, v: 1, w: 5}
    - {c: 2, cdc$end_of_batch: true, cdc$operation: 3, k: 1}
- run: SELECT * FROM touched
  rows:
  - {k: 1, c: 1, v: 2, w: 5}
- {run: 'CREATE TABLE one_row (k int PRIMARY KEY, v int) WITH cdc = {''enabled'': true, ''preimage'': ''full'', ''postimage'': true}'}
- run: INSERT INTO one_row (k, v) VALUES (1, 1)
  logged:
  - table: one_row
    after: 0
    rows:
    - {cdc$operation: 2, k: 1, v: 1}
    - {cdc$end_of_batch: true, cdc$operation: 9, k: 1, v: 1}
- run: INSERT INTO one_row (k, v) VALUES (2, 2)
  logged:
  - table: one_row
    after: 0
    rows:
    - {cdc$operation: 2, k: 2, v: 2}
    - {cdc$end_of_batch: true, cdc$operation: 9, k: 2, v: 2}
- run: DELETE FROM one_row WHERE k = 1
  logged:
  - table: one_row
    after: 0
    rows:
    - {cdc$end_of_batch: true, cdc$operation: 4, k: 1}
- run: SELECT * FROM one_row
  rows:
  - {k: 2, v: 2}
