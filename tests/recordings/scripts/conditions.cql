-- Lightweight transactions: what they answer, and what they log.
CREATE TABLE t (k int, c int, s int STATIC, v int, tags set<int>, PRIMARY KEY (k, c)) WITH cdc = {'enabled': true}
INSERT INTO t (k, c, v) VALUES (1, 1, 1) IF NOT EXISTS
INSERT INTO t (k, c, v) VALUES (1, 1, 2) IF NOT EXISTS
UPDATE t SET v = 3 WHERE k = 1 AND c = 1 IF v = 1
UPDATE t SET v = 4 WHERE k = 1 AND c = 1 IF v = 1
UPDATE t SET tags = {1} WHERE k = 1 AND c = 1 IF EXISTS
UPDATE t SET v = 1 WHERE k = 1 AND c = 9 IF EXISTS
UPDATE t SET s = 1 WHERE k = 1 IF s = null
INSERT INTO t (k, c, v) VALUES (1, 2, 2) IF NOT EXISTS USING TTL 9000
BEGIN BATCH UPDATE t SET s = 2 WHERE k = 1 IF s = 1; INSERT INTO t (k, c, v) VALUES (1, 3, 3); APPLY BATCH
BEGIN BATCH UPDATE t SET s = 3 WHERE k = 1 IF s = 1; INSERT INTO t (k, c, v) VALUES (1, 4, 4); APPLY BATCH
DELETE FROM t WHERE k = 1 AND c = 2 IF v > 1
DELETE FROM t WHERE k = 1 AND c = 2 IF EXISTS
SELECT * FROM t
