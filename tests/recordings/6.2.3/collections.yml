- {run: 'CREATE TYPE address (city text, zip int)'}
- {run: 'CREATE TABLE t (k int, c int, s set<int>, l list<text>, m map<text, int>, u address, us list<frozen<address>>, shared set<int> STATIC, PRIMARY KEY (k, c)) WITH cdc = {''enabled'': true}'}
- run: 'INSERT INTO t (k, c, s, l, m, u) VALUES (1, 1, {1, 2}, [''a'', ''b''], {''a'': 1, ''b'': 2}, {city: ''Scilla'', zip: 89058})'
  logged:
  - table: t
    after: 0
    rows:
    - c: 1
      cdc$deleted_l: true
      cdc$deleted_m: true
      cdc$deleted_s: true
      cdc$deleted_u: true
      cdc$end_of_batch: true
      cdc$operation: 2
      k: 1
      l:
      - [00000000-0000-0000-0000-000000000001, a]
      - [00000000-0000-0000-0000-000000000002, b]
      m:
      - [a, 1]
      - [b, 2]
      s: [1, 2]
      u: [Scilla, 89058]
- run: UPDATE t SET s = s + {3}, m['c'] = 3, u.zip = 1 WHERE k = 1 AND c = 1
  logged:
  - table: t
    after: 0
    rows:
    - c: 1
      cdc$end_of_batch: true
      cdc$operation: 1
      k: 1
      m:
      - [c, 3]
      s: [3]
      u: [null, 1]
- run: UPDATE t SET s = s - {1}, m = m - {'a'}, u.city = null WHERE k = 1 AND c = 1
  logged:
  - table: t
    after: 0
    rows:
    - c: 1
      cdc$deleted_elements_m: [a]
      cdc$deleted_elements_s: [1]
      cdc$deleted_elements_u: [0]
      cdc$end_of_batch: true
      cdc$operation: 1
      k: 1
      u: [null, null]
- run: UPDATE t SET l = l + ['c', 'd'] WHERE k = 1 AND c = 1
  logged:
  - table: t
    after: 0
    rows:
    - c: 1
      cdc$end_of_batch: true
      cdc$operation: 1
      k: 1
      l:
      - [00000000-0000-0000-0000-000000000003, c]
      - [00000000-0000-0000-0000-000000000004, d]
- run: UPDATE t SET l = ['first'] + l WHERE k = 1 AND c = 1
  logged:
  - table: t
    after: 0
    rows:
    - c: 1
      cdc$end_of_batch: true
      cdc$operation: 1
      k: 1
      l:
      - [00000000-0000-0000-0000-000000000005, first]
- run: UPDATE t SET l[1] = 'A' WHERE k = 1 AND c = 1
  logged:
  - table: t
    after: 0
    rows:
    - c: 1
      cdc$end_of_batch: true
      cdc$operation: 1
      k: 1
      l:
      - [00000000-0000-0000-0000-000000000001, A]
- run: UPDATE t SET l = l - ['c'] WHERE k = 1 AND c = 1
  logged:
  - table: t
    after: 0
    rows:
    - c: 1
      cdc$deleted_elements_l: [00000000-0000-0000-0000-000000000003]
      cdc$end_of_batch: true
      cdc$operation: 1
      k: 1
- run: DELETE l[0], m['b'] FROM t WHERE k = 1 AND c = 1
  logged:
  - table: t
    after: 0
    rows:
    - c: 1
      cdc$deleted_elements_l: [00000000-0000-0000-0000-000000000005]
      cdc$deleted_elements_m: [b]
      cdc$end_of_batch: true
      cdc$operation: 1
      k: 1
- run: UPDATE t SET m['x'] = 1, m['c'] = null WHERE k = 1 AND c = 1
  logged:
  - table: t
    after: 0
    rows:
    - c: 1
      cdc$deleted_elements_m: [c]
      cdc$end_of_batch: true
      cdc$operation: 1
      k: 1
      m:
      - [x, 1]
- run: UPDATE t SET s = s + {5}, s = s - {5} WHERE k = 1 AND c = 1
  logged:
  - table: t
    after: 0
    rows:
    - c: 1
      cdc$deleted_elements_s: [5]
      cdc$end_of_batch: true
      cdc$operation: 1
      k: 1
- run: 'UPDATE t SET us = us + [{city: ''Messina''}] WHERE k = 1 AND c = 1'
  logged:
  - table: t
    after: 0
    rows:
    - c: 1
      cdc$end_of_batch: true
      cdc$operation: 1
      k: 1
      us:
      - - 00000000-0000-0000-0000-000000000006
        - [Messina, null]
- run: UPDATE t SET l[SCYLLA_TIMEUUID_LIST_INDEX(50554d6e-29bb-11e5-b345-feff819cdc9f)] = 'by id' WHERE k = 1 AND c = 1
  logged:
  - table: t
    after: 0
    rows:
    - c: 1
      cdc$end_of_batch: true
      cdc$operation: 1
      k: 1
      l:
      - [50554d6e-29bb-11e5-b345-feff819cdc9f, by id]
- run: 'UPDATE t SET s = {7}, l = [''z''], m = {''z'': 26}, u = {zip: 2} WHERE k = 1 AND c = 2'
  logged:
  - table: t
    after: 0
    rows:
    - c: 2
      cdc$deleted_l: true
      cdc$deleted_m: true
      cdc$deleted_s: true
      cdc$deleted_u: true
      cdc$end_of_batch: true
      cdc$operation: 1
      k: 1
      l:
      - [00000000-0000-0000-0000-000000000007, z]
      m:
      - [z, 26]
      s: [7]
      u: [null, 2]
- run: UPDATE t SET s = {}, l = [], m = null, u = null WHERE k = 1 AND c = 2
  logged:
  - table: t
    after: 0
    rows:
    - c: 2
      cdc$deleted_l: true
      cdc$deleted_m: true
      cdc$deleted_s: true
      cdc$deleted_u: true
      cdc$end_of_batch: true
      cdc$operation: 1
      k: 1
      u: [null, null]
- run: 'UPDATE t SET s = {7}, u = {zip: 2} WHERE k = 1 AND c = 3'
  logged:
  - table: t
    after: 0
    rows:
    - c: 3
      cdc$deleted_s: true
      cdc$deleted_u: true
      cdc$end_of_batch: true
      cdc$operation: 1
      k: 1
      s: [7]
      u: [null, 2]
- run: DELETE s FROM t WHERE k = 1 AND c = 3
  logged:
  - table: t
    after: 1
    rows:
    - {c: 3, cdc$deleted_s: true, cdc$end_of_batch: true, cdc$operation: 1, k: 1}
- run: DELETE u.zip FROM t WHERE k = 1 AND c = 3
  logged:
  - table: t
    after: 0
    rows:
    - c: 3
      cdc$deleted_elements_u: [1]
      cdc$end_of_batch: true
      cdc$operation: 1
      k: 1
      u: [null, null]
- run: DELETE u FROM t WHERE k = 1 AND c = 3
  logged:
  - table: t
    after: 1
    rows:
    - c: 3
      cdc$deleted_u: true
      cdc$end_of_batch: true
      cdc$operation: 1
      k: 1
      u: [null, null]
- run: 'UPDATE t SET u = {city: null, zip: null} WHERE k = 1 AND c = 4'
  logged:
  - table: t
    after: 0
    rows:
    - c: 4
      cdc$deleted_u: true
      cdc$end_of_batch: true
      cdc$operation: 1
      k: 1
      u: [null, null]
- {run: 'UPDATE t SET s = s + {} WHERE k = 1 AND c = 5'}
- run: INSERT INTO t (k, c, s, u) VALUES (1, 6, null, null)
  logged:
  - table: t
    after: 0
    rows:
    - c: 6
      cdc$deleted_s: true
      cdc$deleted_u: true
      cdc$end_of_batch: true
      cdc$operation: 2
      k: 1
      u: [null, null]
- run: UPDATE t SET shared = {1} WHERE k = 1
  logged:
  - table: t
    after: 0
    rows:
    - cdc$deleted_shared: true
      cdc$end_of_batch: true
      cdc$operation: 1
      k: 1
      shared: [1]
- run: UPDATE t SET shared = shared + {2}, s = s + {2} WHERE k = 1 AND c = 7
  logged:
  - table: t
    after: 0
    rows:
    - cdc$operation: 1
      k: 1
      shared: [2]
    - c: 7
      cdc$end_of_batch: true
      cdc$operation: 1
      k: 1
      s: [2]
- {run: ALTER TYPE address ADD country text}
- run: UPDATE t SET u.country = 'IT' WHERE k = 1 AND c = 7
  logged:
  - table: t
    after: 0
    rows:
    - c: 7
      cdc$end_of_batch: true
      cdc$operation: 1
      k: 1
      u: [null, null, IT]
- run: SELECT * FROM t
  rows:
  - k: 1
    c: 1
    shared: [1, 2]
    l: [by id, A, b, d]
    m:
    - [x, 1]
    s: [2, 3]
    u: [null, 1, null]
    us:
    - [Messina, null, null]
  - k: 1
    c: 6
    shared: [1, 2]
  - k: 1
    c: 7
    shared: [1, 2]
    s: [2]
    u: [null, null, IT]
