"""`KS.T_with_static`."""

import random

import pytest
from tests.support.promoting import table_of

from messina.clients.postgres.connection import connect, value
from messina.pipeline import next_version
from messina.pipeline.evolution import SchemaEvolutionError

SHAPE = {"p": "*int", "c": "+int", "v": "int", "s": "~float"}


def shown(pipeline, columns="*"):
    return sorted(pipeline.query(f"SELECT {columns} FROM ks.t_with_static"), key=repr)


def static(pipeline, second, **values):
    return pipeline.event(second, "UPDATE", "STATIC", **values)


@pytest.mark.parametrize("seed", range(3))
def test_it_shows_what_cql_would(pipeline, seed):
    pipeline.reset(table_of(**SHAPE))
    rng, rows, statics, events = random.Random(seed), {}, {}, []
    for second in range(80):
        p, c, kind = rng.randrange(12), rng.randrange(2), rng.choice(["row", "gone", "static"])
        if kind == "row":
            rows[p, c] = second
            events.append(pipeline.event(second, p=p, c=c, v=second))
        elif kind == "gone":
            rows.pop((p, c), None)
            events.append(pipeline.event(second, "DELETE", p=p, c=c))
        else:
            statics[p] = rng.choice([None, 1.0, 2.0])
            events.append(static(pipeline, second, p=p, s=statics[p]))
    pipeline.promote(*events)
    expected = [(p, c, v, statics.get(p)) for (p, c), v in rows.items()]
    alone = [(p, None, None, s) for p, s in statics.items() if s and p not in dict(rows.keys())]
    assert alone
    assert shown(pipeline) == sorted(expected + alone, key=repr)


@pytest.mark.parametrize(
    ("kind", "one", "other"), [("double", 0.0, -0.0), ("decimal", "1.0", "1.00"), ("time", 0, 1)]
)
def test_partitions_that_postgresql_takes_for_equal_stay_apart(pipeline, kind, one, other):
    pipeline.reset(table_of(p=f"*{kind}", c="+decimal", v="int", s="~int"))
    pipeline.promote(
        pipeline.event(1, p=one, c="1", v=1),
        pipeline.event(1, p=other, c="1", v=2),
        static(pipeline, 1, p=one, s=1),
    )
    assert shown(pipeline, "v, s") == [(1, 1), (2, None)]
    pipeline.promote(static(pipeline, 2, p=other, s=2), pipeline.event(2, "DELETE", p=one, c="1"))
    assert shown(pipeline, "v, s") == [(2, 2), (None, 1)]


def test_a_key_is_found_by_index(pipeline):
    pipeline.reset(table_of(**SHAPE))
    pipeline.query("""INSERT INTO ks.t SELECT n, 1 FROM generate_series(1, 5000) AS n;
        INSERT INTO ks.t_static SELECT generate_series(1, 5000); ANALYZE ks.t, ks.t_static""")
    assert "Seq Scan" not in str(
        pipeline.query("EXPLAIN SELECT * FROM ks.t_with_static WHERE p = 7")
    )


def test_it_follows_every_change_of_schema(pipeline):
    pipeline.reset(table_of(p="*int", c="+int", v="int"))
    assert value(pipeline.db, "SELECT to_regclass('ks.t_with_static')") is None
    pipeline.follow(table_of(**SHAPE))
    pipeline.promote(pipeline.event(1, p=1, c=1, v=7), static(pipeline, 1, p=1, s=0.5))
    pipeline.query("""GRANT SELECT ON ks.t_with_static TO PUBLIC;
        CREATE VIEW ks.mine AS SELECT v FROM ks.t_with_static""")

    pipeline.follow(table_of(p="*int", c="+int", s="~float", rows="text", statics="~set<int>"))
    assert shown(pipeline, "v, s, rows, statics") == [(7, 0.5, None, None)]

    wider = table_of(p="*int", c="+int", s="~double", rows="text", statics="~set<int>")
    with pytest.raises(SchemaEvolutionError, match=r"is used by the view ks.mine\b"):
        pipeline.follow(wider)
    pipeline.query("DROP VIEW ks.mine")
    pipeline.follow(wider)
    assert shown(pipeline, "s, pg_typeof(s)::text") == [(0.5, "double precision")]

    retyped = table_of(p="*int", c="+int", v="varint", s="text", rows="text")
    next_version.begin(pipeline.db, pipeline.entry, retyped)
    pipeline.promote(pipeline.event(2, p=1, c=1, s="now a row's"))
    assert shown(pipeline, "v, s_v1, s") == [(7, 0.5, "now a row's")]
    assert value(pipeline.db, "SELECT has_table_privilege('public', 'ks.t_with_static', 'SELECT')")


def test_a_dropped_column_waits_for_no_reader(pipeline, database):
    pipeline.reset(table_of(**SHAPE))
    with connect(database) as reader, reader.transaction(), pipeline.db.transaction():
        reader.execute("TABLE ks.t_with_static")
        pipeline.query("SET LOCAL lock_timeout = '1s'")
        pipeline.follow(table_of(p="*int", c="+int", s="~float"))


def test_a_users_own_of_that_name_is_left_alone(pipeline):
    pipeline.reset(table_of(p="*int", c="+int", v="int"))
    pipeline.query("CREATE VIEW ks.t_with_static AS SELECT 'mine' AS whose")
    pipeline.follow(table_of(**SHAPE))
    pipeline.follow(table_of(**SHAPE | {"s": "~double"}))
    assert shown(pipeline) == [("mine",)]
