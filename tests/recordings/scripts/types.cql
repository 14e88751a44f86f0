-- Every type, at its ordinary values and at its edges, as the table and its log give it back.
CREATE TYPE point (x int, label text)
CREATE TABLE scalars (k int PRIMARY KEY, a ascii, t text, b blob, bo boolean, ip inet, u uuid, tu timeuuid,
    ti tinyint, si smallint, i int, bi bigint, vi varint, de decimal, f float, d double,
    ts timestamp, da date, tm time, du duration) WITH cdc = {'enabled': true}
INSERT INTO scalars (k, a, t, b, bo, ip, u, tu, ti, si, i, bi, vi, de, f, d, ts, da, tm, du)
    VALUES (1, 'plain', 'Scilla é Cariddi 🌊', 0x00ff, true, '192.0.2.1', 6ab09bec-e68e-48d9-a5f8-97e6fb4c9b47,
    50554d6e-29bb-11e5-b345-feff819cdc9f, 7, 300, 70000, 5000000000, 123456789012345678901234567890, 12.50, 0.5, 0.1,
    '2026-03-01T12:00:05.123Z', '2026-03-01', '12:00:05.123456789', 1y2mo3d4h5ns)
INSERT INTO scalars (k, a, t, b, bo, ip, ti, si, i, bi, vi, de, f, d, ts, da, tm, du)
    VALUES (2, '', '', 0x, false, '2001:db8::1', -128, -32768, -2147483648, -9223372036854775808, -1, -1E+30, NaN, -Infinity,
    -1, '0001-01-01', '00:00:00', -1d)
INSERT INTO scalars (k, t, ti, si, i, bi, vi, de, f, d, ts, da, tm, du)
    VALUES (3, 'it''s', 127, 32767, 2147483647, 9223372036854775807, 0, 0.000, Infinity, -0.0,
    '9999-12-31T23:59:59.999Z', '9999-12-31', '23:59:59.999999999', 0s)
INSERT INTO scalars (k, i, t) VALUES (4, null, null)
UPDATE scalars SET t = blobAsText(0x610062) WHERE k = 5
SELECT * FROM scalars

CREATE TABLE frozen_values (k int PRIMARY KEY, l frozen<list<int>>, s frozen<set<text>>, m frozen<map<int, text>>,
    tu tuple<int, text, boolean>, p frozen<point>, deep frozen<map<text, frozen<list<frozen<point>>>>>) WITH cdc = {'enabled': true}
INSERT INTO frozen_values (k, l, s, m, tu, p, deep)
    VALUES (1, [3, 1, 3], {'b', 'a'}, {2: 'two', 1: 'one'}, (1, 'a', true), {x: 1, label: 'a'}, {'a': [{x: 1}, {label: 'b'}]})
INSERT INTO frozen_values (k, l, s, m, tu, p) VALUES (2, [], {}, {}, (null, null, null), {x: null})
UPDATE frozen_values SET l = null, tu = (2, 'short') WHERE k = 1
SELECT * FROM frozen_values

CREATE TABLE keys (a text, b int, c timeuuid, d decimal, e frozen<list<int>>, f frozen<point>, v int,
    PRIMARY KEY ((a, b), c, d, e, f)) WITH CLUSTERING ORDER BY (c DESC, d ASC, e DESC, f ASC) AND cdc = {'enabled': true}
INSERT INTO keys (a, b, c, d, e, f, v) VALUES ('', 1, 50554d6e-29bb-11e5-b345-feff819cdc9f, 1.50, [1], {x: 1, label: 'a'}, 1)
INSERT INTO keys (a, b, c, d, e, f, v) VALUES ('', 1, 50554d6e-29bb-11e5-b345-feff819cdc9f, -2, [1, 2], {x: 1, label: 'a'}, 2)
INSERT INTO keys (a, b, c, d, e, f, v) VALUES ('', 1, 60554d6e-29bb-11e5-b345-feff819cdc9f, 0, [], {x: 0, label: ''}, 3)
SELECT * FROM keys
SELECT token(a, b) AS t FROM keys LIMIT 1

CREATE TABLE "Mixed" ("Key" int PRIMARY KEY, "two words" text, "select" int, "a""quote" int) WITH cdc = {'enabled': true}
INSERT INTO "Mixed" ("Key", "two words", "select", "a""quote") VALUES (1, 'a', 2, 3)
SELECT * FROM "Mixed"
