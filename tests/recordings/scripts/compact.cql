-- COMPACT STORAGE, whose tables have columns in system_schema that no SELECT shows.
CREATE TABLE keys_only (k int, c int, PRIMARY KEY (k, c)) WITH COMPACT STORAGE AND cdc = {'enabled': true}
CREATE TABLE one_row (k int PRIMARY KEY, v int, w text) WITH COMPACT STORAGE AND cdc = {'enabled': true}
CREATE TABLE dense (k int, c int, v int, PRIMARY KEY (k, c)) WITH COMPACT STORAGE AND cdc = {'enabled': true}
INSERT INTO keys_only (k, c) VALUES (1, 1)
INSERT INTO one_row (k, v, w) VALUES (1, 1, 'a')
INSERT INTO one_row (k, v) VALUES (2, 2)
INSERT INTO one_row (k, v) VALUES (3, 3)
DELETE FROM one_row WHERE k = 2
DELETE v FROM one_row WHERE k = 3
INSERT INTO dense (k, c, v) VALUES (1, 1, 1)
INSERT INTO dense (k, c, v) VALUES (1, 2, 2)
DELETE FROM dense WHERE k = 1 AND c = 2
SELECT * FROM one_row
SELECT * FROM dense
