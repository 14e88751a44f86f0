- {run: 'CREATE TABLE keys_only (k int, c int, PRIMARY KEY (k, c)) WITH COMPACT STORAGE AND cdc = {''enabled'': true}'}
- {run: 'CREATE TABLE one_row (k int PRIMARY KEY, v int, w text) WITH COMPACT STORAGE AND cdc = {''enabled'': true}'}
- {run: 'CREATE TABLE dense (k int, c int, v int, PRIMARY KEY (k, c)) WITH COMPACT STORAGE AND cdc = {''enabled'': true}'}
- run: INSERT INTO keys_only (k, c) VALUES (1, 1)
  logged:
  - table: keys_only
    after: 0
    rows:
    - {c: 1, cdc$end_of_batch: true, cdc$operation: 1, k: 1}
- run: INSERT INTO one_row (k, v, w) VALUES (1, 1, 'a')
  logged:
  - table: one_row
    after: 0
    rows:
    - {cdc$end_of_batch: true, cdc$operation: 1, k: 1, v: 1, w: a}
- run: INSERT INTO one_row (k, v) VALUES (2, 2)
  logged:
  - table: one_row
    after: 0
    rows:
    - {cdc$end_of_batch: true, cdc$operation: 1, k: 2, v: 2}
- run: INSERT INTO one_row (k, v) VALUES (3, 3)
  logged:
  - table: one_row
    after: 0
    rows:
    - {cdc$end_of_batch: true, cdc$operation: 1, k: 3, v: 3}
- run: DELETE FROM one_row WHERE k = 2
  logged:
  - table: one_row
    after: 0
    rows:
    - {cdc$end_of_batch: true, cdc$operation: 4, k: 2}
- run: DELETE v FROM one_row WHERE k = 3
  logged:
  - table: one_row
    after: 0
    rows:
    - {cdc$deleted_v: true, cdc$end_of_batch: true, cdc$operation: 1, k: 3}
- run: INSERT INTO dense (k, c, v) VALUES (1, 1, 1)
  logged:
  - table: dense
    after: 0
    rows:
    - {c: 1, cdc$end_of_batch: true, cdc$operation: 1, k: 1, v: 1}
- run: INSERT INTO dense (k, c, v) VALUES (1, 2, 2)
  logged:
  - table: dense
    after: 0
    rows:
    - {c: 2, cdc$end_of_batch: true, cdc$operation: 1, k: 1, v: 2}
- run: DELETE FROM dense WHERE k = 1 AND c = 2
  logged:
  - table: dense
    after: 0
    rows:
    - {c: 2, cdc$end_of_batch: true, cdc$operation: 3, k: 1}
- run: SELECT * FROM one_row
  rows:
  - {k: 1, v: 1, w: a}
- run: SELECT * FROM dense
  rows:
  - {k: 1, c: 1, v: 1}
