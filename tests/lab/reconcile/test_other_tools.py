"""Containers, soft deletes and views on a real source. `tests/postgres` has each case."""

from tests.support.comparing import counts, findings


def test_containers_in_a_table_that_keeps_its_deleted_rows(tables):
    tables.cql.execute("CREATE TYPE payment (at timestamp, amount decimal)")
    tables.sql(
        "CREATE EXTENSION hstore; CREATE TYPE payment AS (amount numeric(9, 4), at timestamp)"
    )
    pair = tables.pair(
        """("a=b" int PRIMARY KEY, times list<timestamp>, paid payment, attrs map<text, text>,
            doc text)""",
        """(id int PRIMARY KEY, times timestamp[], paid payment, attrs hstore, doc jsonb,
            active boolean NOT NULL)""",
        '"a=b"',
        [],
    )
    for key in (1, 2, 3, 4):
        pair.cql(f"""INSERT INTO {{t}} ("a=b", times, paid, attrs, doc)
            VALUES ({key}, [1000, 0], {{at: 1000, amount: 1.5}}, {{'k': 'v'}},
                '{{"b":1,"a":2}}')""")
    pair.sql("""
        INSERT INTO {t} SELECT id, '{"1970-01-01 00:00:01",epoch}', '(1.5,"1970-01-01 00:00:01")',
            'k=>v', '{"a": 2, "b": 1}', id NOT IN (2, 5) FROM unnest('{1,2,3,5,6}'::int[]) AS id;
        UPDATE {t} SET times[2] = NULL, paid.at = 'epoch', attrs = '', doc = '{}' WHERE id = 3
    """)
    told = ("--map", '"a=b"=id')
    status, report = pair.reconcile(*told, "--soft-delete", "active=false,true", "--workers", "2")
    assert (status, [(finding, key["a=b"], sorted(c)) for finding, key, c in findings(report)]) == (
        1,
        [
            ("extra", "6", []),
            ("mismatch", "3", ["attrs", "doc", "paid", "times"]),
            ("missing", "2", []),
            ("missing", "4", []),
        ],
    )
    assert counts(pair.reconcile(*told, '"a=b"=2', '"a=b"=5')[1]) == [1, 1, 0, 0]
    assert pair.run("repair")[0] == pair.reconcile(*told)[0] == 0
    rows = pair.rows()
    assert [(row[0], row[-1]) for row in rows] == [(n, n < 5) for n in range(1, 7)]
    assert all(row[1:-1] == rows[0][1:-1] for row in rows)


def test_a_view_is_compared_and_its_obstacle_comes_first(numbered):
    pair = numbered(range(5), range(1, 5))
    view = ("--against", f"{pair.target}_view")
    pair.sql("CREATE VIEW {t}_view AS SELECT DISTINCT * FROM {t}")
    done = pair.text("reconcile", *view, "--repair", "--workers", "2")
    assert (done.returncode, len(pair.rows())) == (1, 4)
    assert "Name the table behind it with --against" in done.stderr

    pair.sql("CREATE OR REPLACE VIEW {t}_view AS TABLE {t}")
    assert pair.run("repair", *view)[0] == pair.reconcile(*view)[0] == 0


def test_counters(tables):
    pair = tables.pair("(id int PRIMARY KEY, n counter)", "(id int, n bigint)", "id", [], [(1, 1)])
    pair.cql("UPDATE {t} SET n = n + 5 WHERE id IN (1, 2)")
    status, report = pair.reconcile("--repair")
    assert (status, counts(report), pair.rows()) == (0, [2, 1, 1, 0], [(1, 5), (2, 5)])
