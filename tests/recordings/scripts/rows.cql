-- Rows, ranges, partitions and static columns.
CREATE TABLE t (k int, c int, d int, s int STATIC, v int, w int, PRIMARY KEY (k, c, d))
    WITH CLUSTERING ORDER BY (c DESC, d ASC) AND cdc = {'enabled': true}
INSERT INTO t (k, c, d) VALUES (1, 1, 1)
INSERT INTO t (k, c, d, v, w) VALUES (1, 2, 1, 5, null)
INSERT INTO t (k, c, d, s, v) VALUES (1, 2, 2, 9, 6)
INSERT INTO t (k, s) VALUES (2, 1)
UPDATE t SET v = 7 WHERE k = 1 AND c = 3 AND d = 1
UPDATE t SET v = 8 WHERE k = 1 AND c IN (4, 5, 6, 7, 8) AND d IN (1, 2)
UPDATE t SET v = null WHERE k = 1 AND c = 3 AND d = 1
DELETE v FROM t WHERE k = 1 AND c = 2 AND d = 1
UPDATE t SET s = 10 WHERE k = 1
DELETE s FROM t WHERE k = 2
DELETE FROM t WHERE k = 1 AND c = 4 AND d = 1
DELETE FROM t WHERE k = 1 AND c = 5
DELETE FROM t WHERE k = 1 AND c = 6 AND d > 1
DELETE FROM t WHERE k = 1 AND c > 7
DELETE FROM t WHERE k = 1 AND c >= 0 AND c < 2
DELETE FROM t WHERE k = 1 AND c <= -5
DELETE FROM t WHERE k = 1 AND c > 9 AND c < 3
INSERT INTO t (k, c, d, s, v) VALUES (3, 1, 1, 1, 1)
DELETE FROM t WHERE k = 3
DELETE FROM t WHERE k IN (8, 9)
UPDATE t USING TIMESTAMP $now-1 SET w = 1 WHERE k = 1 AND c = 2 AND d = 2
UPDATE t SET s = 4 WHERE k = 4
SELECT * FROM t

CREATE TABLE ascending (k int, c int, d int, v int, PRIMARY KEY (k, c, d)) WITH cdc = {'enabled': true}
UPDATE ascending SET v = 1 WHERE k = 1 AND c IN (1, 2, 3) AND d IN (1, 2, 3)
DELETE FROM ascending WHERE k = 1 AND (c, d) > (1, 2) AND (c, d) <= (3, 1)
SELECT * FROM ascending

CREATE TABLE one_row (k int PRIMARY KEY, v int) WITH cdc = {'enabled': true}
INSERT INTO one_row (k, v) VALUES (1, 1)
INSERT INTO one_row JSON '{"k": 2, "v": 2}'
INSERT INTO one_row JSON '{"k": 3}' DEFAULT UNSET
DELETE FROM one_row WHERE k = 1
SELECT * FROM one_row

CREATE TABLE keys_only (k int, c int, PRIMARY KEY (k, c)) WITH cdc = {'enabled': true}
INSERT INTO keys_only (k, c) VALUES (1, 1)
SELECT * FROM keys_only
