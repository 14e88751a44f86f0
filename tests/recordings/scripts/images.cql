-- The rows before and after each write.
CREATE TYPE address (city text, zip int)
CREATE TABLE t (k int, c int, s int STATIC, v int, w int, m map<int, int>, l list<int>, u address, PRIMARY KEY (k, c))
    WITH cdc = {'enabled': true, 'preimage': 'full', 'postimage': true}
INSERT INTO t (k, c, v, m) VALUES (1, 1, 1, {1: 1})
UPDATE t SET w = 2 WHERE k = 1 AND c = 1
UPDATE t SET v = null, m[2] = 2, l = l + [1], u.zip = 1 WHERE k = 1 AND c = 1
UPDATE t SET m = m - {1, 2}, u = null WHERE k = 1 AND c = 1
UPDATE t SET s = 1 WHERE k = 1
UPDATE t SET s = 2, v = 2 WHERE k = 1 AND c = 2
UPDATE t SET v = 3 WHERE k = 1 AND c = 2 IF v = 2
DELETE FROM t WHERE k = 1 AND c = 2
DELETE FROM t WHERE k = 1 AND c = 9
DELETE FROM t WHERE k = 1 AND c > 5
DELETE FROM t WHERE k = 2
SELECT * FROM t

CREATE TABLE touched (k int, c int, v int, w int, PRIMARY KEY (k, c)) WITH cdc = {'enabled': true, 'preimage': true}
INSERT INTO touched (k, c, v, w) VALUES (1, 1, 1, 5)
UPDATE touched SET v = 2 WHERE k = 1 AND c = 1
INSERT INTO touched (k, c, v, w) VALUES (1, 2, 1, 5)
DELETE FROM touched WHERE k = 1 AND c = 2
SELECT * FROM touched

CREATE TABLE one_row (k int PRIMARY KEY, v int) WITH cdc = {'enabled': true, 'preimage': 'full', 'postimage': true}
INSERT INTO one_row (k, v) VALUES (1, 1)
INSERT INTO one_row (k, v) VALUES (2, 2)
DELETE FROM one_row WHERE k = 1
SELECT * FROM one_row
