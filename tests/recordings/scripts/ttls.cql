-- A write whose cells have different lifetimes is logged as several.
CREATE TABLE t (k int, c int, v int, w int, s set<int>, st int STATIC, PRIMARY KEY (k, c)) WITH cdc = {'enabled': true}
INSERT INTO t (k, c, v) VALUES (1, 1, 1) USING TTL 9000
INSERT INTO t (k, c) VALUES (1, 2) USING TTL 9000
INSERT INTO t (k, c, v, w) VALUES (1, 3, 1, null) USING TTL 9000
INSERT INTO t (k, c, v, s) VALUES (1, 4, 1, {1}) USING TTL 9000
UPDATE t USING TTL 9000 SET s = s + {2} WHERE k = 1 AND c = 4
UPDATE t USING TTL 9000 SET s = s - {1}, w = 2 WHERE k = 1 AND c = 4
UPDATE t USING TTL 9000 SET v = null WHERE k = 1 AND c = 1
UPDATE t USING TTL 0 SET v = 2 WHERE k = 1 AND c = 2
UPDATE t USING TTL 9000 SET st = 1, v = 3 WHERE k = 1 AND c = 5
BEGIN BATCH UPDATE t USING TTL 8000 SET v = 1 WHERE k = 1 AND c = 6; UPDATE t USING TTL 9000 SET w = 1 WHERE k = 1 AND c = 6; APPLY BATCH
SELECT * FROM t

CREATE TABLE by_default (k int PRIMARY KEY, v int) WITH default_time_to_live = 9000 AND cdc = {'enabled': true, 'ttl': 0}
INSERT INTO by_default (k, v) VALUES (1, 1)
INSERT INTO by_default (k, v) VALUES (2, 2) USING TTL 0
DELETE FROM by_default WHERE k = 3
SELECT TTL(v) AS ttl FROM by_default WHERE k = 2
SELECT TTL(v) AS ttl FROM by_default_scylla_cdc_log
SELECT * FROM by_default
