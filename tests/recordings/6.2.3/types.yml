- {run: 'CREATE TYPE point (x int, label text)'}
- {run: 'CREATE TABLE scalars (k int PRIMARY KEY, a ascii, t text, b blob, bo boolean, ip inet, u uuid, tu timeuuid, ti tinyint, si smallint, i int, bi bigint, vi varint, de decimal, f float, d double,
    ts timestamp, da date, tm time, du duration) WITH cdc = {''enabled'': true}'}
- run: INSERT INTO scalars (k, a, t, b, bo, ip, u, tu, ti, si, i, bi, vi, de, f, d, ts, da, tm, du) VALUES (1, 'plain', 'Scilla é Cariddi 🌊', 0x00ff, true, '192.0.2.1', 6ab09bec-e68e-48d9-a5f8-97e6fb4c9b47,
    50554d6e-29bb-11e5-b345-feff819cdc9f, 7, 300, 70000, 5000000000, 123456789012345678901234567890, 12.50, 0.5, 0.1, '2026-03-01T12:00:05.123Z', '2026-03-01', '12:00:05.123456789', 1y2mo3d4h5ns)
  logged:
  - table: scalars
    after: 0
    rows:
    - {a: plain, b: '0x00ff', bi: 5000000000, bo: true, cdc$end_of_batch: true, cdc$operation: 2, d: '0.1', da: '2026-03-01', de: '12.50', du: 14mo3d14400000000005ns, f: '0.5', i: 70000, ip: 192.0.2.1,
      k: 1, si: 300, t: Scilla é Cariddi 🌊, ti: 7, tm: '12:00:05.123456789', ts: '2026-03-01 12:00:05.123000', tu: 50554d6e-29bb-11e5-b345-feff819cdc9f, u: 6ab09bec-e68e-48d9-a5f8-97e6fb4c9b47, vi: 123456789012345678901234567890}
- run: INSERT INTO scalars (k, a, t, b, bo, ip, ti, si, i, bi, vi, de, f, d, ts, da, tm, du) VALUES (2, '', '', 0x, false, '2001:db8::1', -128, -32768, -2147483648, -9223372036854775808, -1, -1E+30, NaN,
    -Infinity, -1, '0001-01-01', '00:00:00', -1d)
  logged:
  - table: scalars
    after: 0
    rows:
    - {a: '', b: 0x, bi: -9223372036854775808, bo: false, cdc$end_of_batch: true, cdc$operation: 2, d: -inf, da: '0001-01-01', de: -1E+30, du: -0mo1d0ns, f: nan, i: -2147483648, ip: '2001:db8::1', k: 2,
      si: -32768, t: '', ti: -128, tm: '00:00:00.000000000', ts: '1969-12-31 23:59:59.999000', vi: -1}
- run: INSERT INTO scalars (k, t, ti, si, i, bi, vi, de, f, d, ts, da, tm, du) VALUES (3, 'it''s', 127, 32767, 2147483647, 9223372036854775807, 0, 0.000, Infinity, -0.0, '9999-12-31T23:59:59.999Z', '9999-12-31',
    '23:59:59.999999999', 0s)
  logged:
  - table: scalars
    after: 0
    rows:
    - {bi: 9223372036854775807, cdc$end_of_batch: true, cdc$operation: 2, d: '-0.0', da: '9999-12-31', de: '0.000', du: 0mo0d0ns, f: inf, i: 2147483647, k: 3, si: 32767, t: it's, ti: 127, tm: '23:59:59.999999999',
      ts: '9999-12-31 23:59:59.999000', vi: 0}
- run: INSERT INTO scalars (k, i, t) VALUES (4, null, null)
  logged:
  - table: scalars
    after: 0
    rows:
    - {cdc$deleted_i: true, cdc$deleted_t: true, cdc$end_of_batch: true, cdc$operation: 2, k: 4}
- run: UPDATE scalars SET t = blobAsText(0x610062) WHERE k = 5
  logged:
  - table: scalars
    after: 0
    rows:
    - {cdc$end_of_batch: true, cdc$operation: 1, k: 5, t: "a\0b"}
- run: SELECT * FROM scalars
  rows:
  - {k: 5, t: "a\0b"}
  - {k: 1, a: plain, b: '0x00ff', bi: 5000000000, bo: true, d: '0.1', da: '2026-03-01', de: '12.50', du: 14mo3d14400000000005ns, f: '0.5', i: 70000, ip: 192.0.2.1, si: 300, t: Scilla é Cariddi 🌊, ti: 7,
    tm: '12:00:05.123456789', ts: '2026-03-01 12:00:05.123000', tu: 50554d6e-29bb-11e5-b345-feff819cdc9f, u: 6ab09bec-e68e-48d9-a5f8-97e6fb4c9b47, vi: 123456789012345678901234567890}
  - {k: 2, a: '', b: 0x, bi: -9223372036854775808, bo: false, d: -inf, da: '0001-01-01', de: -1E+30, du: -0mo1d0ns, f: nan, i: -2147483648, ip: '2001:db8::1', si: -32768, t: '', ti: -128, tm: '00:00:00.000000000',
    ts: '1969-12-31 23:59:59.999000', vi: -1}
  - {k: 4}
  - {k: 3, bi: 9223372036854775807, d: '-0.0', da: '9999-12-31', de: '0.000', du: 0mo0d0ns, f: inf, i: 2147483647, si: 32767, t: it's, ti: 127, tm: '23:59:59.999999999', ts: '9999-12-31 23:59:59.999000',
    vi: 0}
- {run: 'CREATE TABLE frozen_values (k int PRIMARY KEY, l frozen<list<int>>, s frozen<set<text>>, m frozen<map<int, text>>, tu tuple<int, text, boolean>, p frozen<point>, deep frozen<map<text, frozen<list<frozen<point>>>>>)
    WITH cdc = {''enabled'': true}'}
- run: 'INSERT INTO frozen_values (k, l, s, m, tu, p, deep) VALUES (1, [3, 1, 3], {''b'', ''a''}, {2: ''two'', 1: ''one''}, (1, ''a'', true), {x: 1, label: ''a''}, {''a'': [{x: 1}, {label: ''b''}]})'
  logged:
  - table: frozen_values
    after: 0
    rows:
    - cdc$end_of_batch: true
      cdc$operation: 2
      deep:
      - - a
        - - [1, null]
          - [null, b]
      k: 1
      l: [3, 1, 3]
      m:
      - [1, one]
      - [2, two]
      p: [1, a]
      s: [a, b]
      tu: [1, a, true]
- run: 'INSERT INTO frozen_values (k, l, s, m, tu, p) VALUES (2, [], {}, {}, (null, null, null), {x: null})'
  logged:
  - table: frozen_values
    after: 0
    rows:
    - cdc$end_of_batch: true
      cdc$operation: 2
      k: 2
      l: []
      m: []
      p: [null, null]
      s: []
      tu: [null, null, null]
- run: UPDATE frozen_values SET l = null, tu = (2, 'short') WHERE k = 1
  logged:
  - table: frozen_values
    after: 0
    rows:
    - cdc$deleted_l: true
      cdc$end_of_batch: true
      cdc$operation: 1
      k: 1
      tu: [2, short, null]
- run: SELECT * FROM frozen_values
  rows:
  - k: 1
    deep:
    - - a
      - - [1, null]
        - [null, b]
    m:
    - [1, one]
    - [2, two]
    p: [1, a]
    s: [a, b]
    tu: [2, short, null]
  - k: 2
    l: []
    m: []
    p: [null, null]
    s: []
    tu: [null, null, null]
- {run: 'CREATE TABLE keys (a text, b int, c timeuuid, d decimal, e frozen<list<int>>, f frozen<point>, v int, PRIMARY KEY ((a, b), c, d, e, f)) WITH CLUSTERING ORDER BY (c DESC, d ASC, e DESC, f ASC) AND
    cdc = {''enabled'': true}'}
- run: 'INSERT INTO keys (a, b, c, d, e, f, v) VALUES ('''', 1, 50554d6e-29bb-11e5-b345-feff819cdc9f, 1.50, [1], {x: 1, label: ''a''}, 1)'
  logged:
  - table: keys
    after: 0
    rows:
    - a: ''
      b: 1
      c: 50554d6e-29bb-11e5-b345-feff819cdc9f
      cdc$end_of_batch: true
      cdc$operation: 2
      d: '1.50'
      e: [1]
      f: [1, a]
      v: 1
- run: 'INSERT INTO keys (a, b, c, d, e, f, v) VALUES ('''', 1, 50554d6e-29bb-11e5-b345-feff819cdc9f, -2, [1, 2], {x: 1, label: ''a''}, 2)'
  logged:
  - table: keys
    after: 0
    rows:
    - a: ''
      b: 1
      c: 50554d6e-29bb-11e5-b345-feff819cdc9f
      cdc$end_of_batch: true
      cdc$operation: 2
      d: '-2'
      e: [1, 2]
      f: [1, a]
      v: 2
- run: 'INSERT INTO keys (a, b, c, d, e, f, v) VALUES ('''', 1, 60554d6e-29bb-11e5-b345-feff819cdc9f, 0, [], {x: 0, label: ''''}, 3)'
  logged:
  - table: keys
    after: 0
    rows:
    - a: ''
      b: 1
      c: 60554d6e-29bb-11e5-b345-feff819cdc9f
      cdc$end_of_batch: true
      cdc$operation: 2
      d: '0'
      e: []
      f: [0, '']
      v: 3
- run: SELECT * FROM keys
  rows:
  - a: ''
    b: 1
    c: 60554d6e-29bb-11e5-b345-feff819cdc9f
    d: '0'
    e: []
    f: [0, '']
    v: 3
  - a: ''
    b: 1
    c: 50554d6e-29bb-11e5-b345-feff819cdc9f
    d: '-2'
    e: [1, 2]
    f: [1, a]
    v: 2
  - a: ''
    b: 1
    c: 50554d6e-29bb-11e5-b345-feff819cdc9f
    d: '1.50'
    e: [1]
    f: [1, a]
    v: 1
- run: SELECT token(a, b) AS t FROM keys LIMIT 1
  rows:
  - {t: -1133987334835491201}
- {run: 'CREATE TABLE "Mixed" ("Key" int PRIMARY KEY, "two words" text, "select" int, "a""quote" int) WITH cdc = {''enabled'': true}'}
- run: INSERT INTO "Mixed" ("Key", "two words", "select", "a""quote") VALUES (1, 'a', 2, 3)
  logged:
  - table: Mixed
    after: 0
    rows:
    - {Key: 1, a"quote: 3, cdc$end_of_batch: true, cdc$operation: 2, select: 2, two words: a}
- run: SELECT * FROM "Mixed"
  rows:
  - {Key: 1, a"quote: 3, select: 2, two words: a}
