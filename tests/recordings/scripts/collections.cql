-- Collections and user types that are not frozen, whose elements change one at a time.
CREATE TYPE address (city text, zip int)
CREATE TABLE t (k int, c int, s set<int>, l list<text>, m map<text, int>, u address, us list<frozen<address>>,
    shared set<int> STATIC, PRIMARY KEY (k, c)) WITH cdc = {'enabled': true}
INSERT INTO t (k, c, s, l, m, u) VALUES (1, 1, {1, 2}, ['a', 'b'], {'a': 1, 'b': 2}, {city: 'Scilla', zip: 89058})
UPDATE t SET s = s + {3}, m['c'] = 3, u.zip = 1 WHERE k = 1 AND c = 1
UPDATE t SET s = s - {1}, m = m - {'a'}, u.city = null WHERE k = 1 AND c = 1
UPDATE t SET l = l + ['c', 'd'] WHERE k = 1 AND c = 1
UPDATE t SET l = ['first'] + l WHERE k = 1 AND c = 1
UPDATE t SET l[1] = 'A' WHERE k = 1 AND c = 1
UPDATE t SET l = l - ['c'] WHERE k = 1 AND c = 1
DELETE l[0], m['b'] FROM t WHERE k = 1 AND c = 1
UPDATE t SET m['x'] = 1, m['c'] = null WHERE k = 1 AND c = 1
UPDATE t SET s = s + {5}, s = s - {5} WHERE k = 1 AND c = 1
UPDATE t SET us = us + [{city: 'Messina'}] WHERE k = 1 AND c = 1
UPDATE t SET l[SCYLLA_TIMEUUID_LIST_INDEX(50554d6e-29bb-11e5-b345-feff819cdc9f)] = 'by id' WHERE k = 1 AND c = 1

UPDATE t SET s = {7}, l = ['z'], m = {'z': 26}, u = {zip: 2} WHERE k = 1 AND c = 2
UPDATE t SET s = {}, l = [], m = null, u = null WHERE k = 1 AND c = 2
UPDATE t SET s = {7}, u = {zip: 2} WHERE k = 1 AND c = 3
DELETE s FROM t WHERE k = 1 AND c = 3
DELETE u.zip FROM t WHERE k = 1 AND c = 3
DELETE u FROM t WHERE k = 1 AND c = 3
UPDATE t SET u = {city: null, zip: null} WHERE k = 1 AND c = 4
UPDATE t SET s = s + {} WHERE k = 1 AND c = 5
INSERT INTO t (k, c, s, u) VALUES (1, 6, null, null)
UPDATE t SET shared = {1} WHERE k = 1
UPDATE t SET shared = shared + {2}, s = s + {2} WHERE k = 1 AND c = 7
ALTER TYPE address ADD country text
UPDATE t SET u.country = 'IT' WHERE k = 1 AND c = 7
SELECT * FROM t
