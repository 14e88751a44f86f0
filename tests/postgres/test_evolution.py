"""Columns that come, go and widen; tables that move; and what users have built on them."""

from dataclasses import replace
from threading import Timer

import psycopg
import pytest
from tests.support.promoting import table_of
from tests.support.writes import TABLE, Write, microseconds, moment

from messina.clients.postgres.connection import connect
from messina.config.pipeline import IndexSettings, TableSettings
from messina.core.errors import MessinaError, UnavailableError
from messina.model import clock
from messina.model.checkpoint import Checkpoint, Slice
from messina.model.column_filter import ColumnFilter
from messina.pipeline import next_version
from messina.pipeline.dead_letters import commands
from messina.pipeline.evolution import SchemaEvolutionError
from messina.pipeline.schema import indexes
from messina.pipeline.state import catalog, control, progress

USERS_OWN = """
    CREATE INDEX mine ON ks.t (v); CREATE INDEX mine ON ks_history.t (v);
    CREATE VIEW ks.report AS SELECT id FROM ks.t;
    CREATE VIEW ks.then AS SELECT id FROM ks_history.t_as_of(now());
    GRANT SELECT ON ks.t, ks_history.t TO PUBLIC"""


def assert_users_own_survive(pipeline, rows):
    assert len(pipeline.query("SELECT FROM pg_indexes WHERE indexname = 'mine'")) == 2
    pipeline.promoter.reach(clock.now())
    assert pipeline.query("TABLE ks.report") == pipeline.query('TABLE ks."then"') == rows
    granted = "SELECT FROM information_schema.table_privileges WHERE grantee = 'PUBLIC'"
    assert len(pipeline.query(f"{granted} AND table_schema ~ '^(ks|elsewhere)'")) == 2


def values(pipeline, column="v"):
    return [
        v
        for (v,) in pipeline.query(f"SELECT {column}::text FROM ks_history.t ORDER BY _valid_from")
    ]


def test_a_new_column_makes_no_versions_and_a_dropped_one_stays(pipeline, caplog):
    pipeline.reset(table_of(id="*int", v="int", gone="int"))
    pipeline.query(USERS_OWN)
    pipeline.promote(pipeline.event(1, id=1, v=1, gone=5))
    pipeline.follow(table_of(id="*int", v="int", w="text", tags="set<int>", shared="~int"))
    assert "no longer gives gone" in caplog.text
    assert pipeline.last_run("migrate")[1] == {
        "schema_migration": True,
        "added": ["shared", "tags", "w"],
        "removed": ["gone"],
        "widened": [],
    }
    pipeline.promote(pipeline.event(2, id=1, v=1, w=None))
    assert pipeline.query("SELECT v, gone, w, _valid_from FROM ks_history.t") == [
        (1, 5, None, moment(1))
    ]
    pipeline.assert_sound()
    assert_users_own_survive(pipeline, [(1,)])


@pytest.mark.parametrize(
    ("narrow", "wide", "old", "new", "shown"),
    [
        ("tinyint", "smallint", -128, 2**15 - 1, ["-128", "32767"]),
        ("smallint", "bigint", 7, 2**62, ["7", str(2**62)]),
        ("float", "double", 0.100000001490116119, 0.1, ["0.10000000149011612", "0.1"]),
        ("ascii", "text", "e", "é", ["e", "é"]),
        ("varint", "decimal", "1", "1.5", ["1", "1.5"]),
    ],
)
def test_a_column_widens_in_place(pipeline, narrow, wide, old, new, shown):
    pipeline.reset(table_of(id="*int", v=narrow))
    pipeline.query(USERS_OWN)
    pipeline.promote(pipeline.event(1, id=1, v=old))
    pipeline.stage([pipeline.event(2, id=1, v=old)])
    pipeline.follow(table_of(id="*int", v=wide))
    pipeline.promote(pipeline.event(3, id=1, v=old), pipeline.event(4, id=1, v=new))
    assert values(pipeline) == shown
    pipeline.assert_sound()
    assert_users_own_survive(pipeline, [(1,)])


@pytest.mark.parametrize(
    ("obstacle", "named"),
    [
        ("CREATE VIEW ks.totals AS SELECT sum(v) FROM ks.t", "the view ks.totals"),
        ("CREATE VIEW ks.waiting AS TABLE ks_stage.t", "the view ks.waiting"),
        ("ALTER TABLE ks.t ADD twice float8 GENERATED ALWAYS AS (2 * v) STORED", ".*column twice"),
    ],
)
def test_what_blocks_widening_is_named(pipeline, obstacle, named):
    pipeline.reset(table_of(id="*int", v="float"))
    pipeline.query("ALTER TABLE ks.t ADD CHECK (v > 0), ALTER v SET DEFAULT 1")
    with pipeline.db.transaction(force_rollback=True):
        pipeline.query(obstacle)
        with pytest.raises(SchemaEvolutionError, match=f"is used by {named}"):
            pipeline.follow(table_of(id="*int", v="double"))
    pipeline.follow(table_of(id="*int", v="double"))
    assert pipeline.last_run("migrate")[1]["widened"] == ["v"]


@pytest.fixture
def slow(pipeline):
    """A function that takes longer than the session allows a statement."""
    pipeline.reset(table_of(id="*int", v="float"))
    pipeline.promote(pipeline.event(1, id=1, v=1.5))
    pipeline.query(
        "CREATE FUNCTION ks.slow(float8) RETURNS boolean IMMUTABLE LANGUAGE sql"
        " AS 'SELECT pg_sleep(0.6) IS NOT NULL'"
    )
    yield
    pipeline.query("SET statement_timeout = '30min'; SET lock_timeout = '2min'")


def test_a_rewrite_may_outlast_the_limit_on_statements(pipeline, slow):
    pipeline.query("ALTER TABLE ks_history.t ADD CHECK (ks.slow(v))")
    pipeline.query("SET statement_timeout = '500ms'")
    pipeline.follow(table_of(id="*int", v="double"))
    assert pipeline.last_run("migrate")[1]["widened"] == ["v"]
    assert pipeline.query("SHOW statement_timeout") == [("500ms",)]


def test_so_may_the_building_of_an_index(pipeline, slow, database):
    table = pipeline.entry.table
    wanted = indexes.resolve(table, [IndexSettings(layer="history", columns=("v",))])
    pipeline.query("SET statement_timeout = '300ms'; SET lock_timeout = '300ms'")
    with connect(database) as writer:
        writer.execute("BEGIN; LOCK ks_history.t IN ROW EXCLUSIVE MODE")
        (ending := Timer(0.6, writer.execute, ["COMMIT"])).start()
        indexes.apply(pipeline.db, table, wanted)
        ending.join()
    assert set(indexes.find(pipeline.db, table).values()) == wanted
    assert pipeline.query("SHOW statement_timeout") == [("300ms",)]


def test_a_new_column_gives_way_to_a_long_query(pipeline, database, monkeypatch):
    monkeypatch.setattr(catalog, "READERS_SECONDS", 0.1)
    wider = table_of(p="*int", c="+int", a="int", b="text", s="set<int>", new="int")
    with connect(database) as reader, reader.transaction():
        reader.execute("TABLE ks_history.t")
        with pytest.raises(UnavailableError, match="a long query holds a lock on them"):
            pipeline.follow(wider)
    pipeline.follow(wider)
    assert pipeline.last_run("migrate")[1]["added"] == ["new"]


def test_a_retyped_column_keeps_its_exact_values_and_its_versions(pipeline):
    pipeline.reset(table_of(id="*int", v="time"))
    pipeline.promote(pipeline.event(1, id=1, v=1001))
    next_version.begin(pipeline.db, pipeline.entry, table_of(id="*int", v="text"))
    pipeline.promote(pipeline.event(2, id=1, v=None), origin="repair")
    assert pipeline.query("SELECT _exact, _origin FROM ks_history.t") == [
        ({"v_v1": "1001"}, "stream")
    ]
    pipeline.assert_sound()


def test_an_integer_becomes_a_varint_on_the_next_topic_in_one_column(pipeline):
    pipeline.reset(table_of(id="*int", v="int"))
    pipeline.promote(pipeline.event(1, id=1, v=7))
    with pytest.raises(SchemaEvolutionError, match="was int and is now varint"):
        pipeline.follow(wider := table_of(id="*int", v="varint"))
    next_version.begin(pipeline.db, pipeline.entry, wider)
    pipeline.promote(pipeline.event(2, id=1, v="7"), pipeline.event(3, id=1, v="9" * 30))
    assert values(pipeline) == ["7", "9" * 30]
    pipeline.assert_sound()


def test_another_key_keeps_the_old_tables_with_their_function(pipeline):
    pipeline.reset(table_of(id="*int", v="int"))
    pipeline.query(USERS_OWN)
    pipeline.promote(pipeline.event(1, id=1, v=7))
    blocked = replace(pipeline.entry, blocked_slices={"0": Checkpoint(microseconds(5))})
    pipeline.shape = table_of(name="*text", v="int")
    next_version.begin(pipeline.db, blocked, pipeline.shape)
    pipeline.finish_backfill()
    pipeline.promote(pipeline.event(6, name="a", v=8))
    pipeline.promoter.reach(microseconds(7))
    with pytest.raises(psycopg.errors.RaiseException, match="before a change of primary key"):
        pipeline.query("SELECT ks_history.t_v1_as_of($1)", moment(6))
    assert pipeline.query("SELECT id FROM ks_history.t_v1_as_of($1)", moment(4)) == [(1,)]
    assert pipeline.query("SELECT name FROM ks_history.t_as_of($1)", moment(6)) == [("a",)]
    pipeline.assert_sound()


def test_a_required_column_may_not_go(pipeline):
    control.set_column_filter(pipeline.db, TABLE.name, ColumnFilter(required=["b"]))
    with pytest.raises(SchemaEvolutionError, match="the required column b is gone"):
        pipeline.follow(table_of(p="*int", c="+int", a="int"))
    pipeline.follow(table_of(p="*int", c="+int", b="text"))
    assert [column.name for column in pipeline.entry.current_columns] == ["p", "c", "b"]


@pytest.mark.parametrize(
    ("change", "undo", "complaint"),
    [
        ("ks.t ALTER b TYPE varchar(2)", "ks.t ALTER b TYPE text", "is character varying(2)"),
        ("ks_history.t ALTER a TYPE real", "ks_history.t ALTER a TYPE int", "and is real"),
        ("ks.t RENAME b TO x", "ks.t RENAME x TO b", "b should be text in ks.t, and is missing"),
    ],
)
def test_drift_quarantines_the_events_until_they_are_released(pipeline, change, undo, complaint):
    writes = [Write(s, "insert", cells={"a": 2**24 + s, "b": "long" * s}) for s in (1, 2, 3)]
    pipeline.query(f"ALTER TABLE {change}")
    pipeline.promote(*writes, writes[0])
    pipeline.promoter.reach(microseconds(5))
    found = progress.read(pipeline.db, TABLE.name, 0)
    assert (found.set_aside, complaint in found.blocked) == (3, True)
    classes = pipeline.query("SELECT DISTINCT exception_class FROM cdc_metadata.quarantine")
    assert (classes, pipeline.query("TABLE ks.t")) == ([("SchemaEvolutionError",)], [])
    with pytest.raises(MessinaError, match="Nothing can be replayed yet"):
        commands.redeliver(pipeline.db, TABLE.name, None)

    pipeline.query(f"ALTER TABLE {undo}")
    assert commands.redeliver(pipeline.db, TABLE.name, None) == {"staged again": 3}
    pipeline.promote()
    pipeline.assert_equals_model(writes)
    assert progress.read(pipeline.db, TABLE.name, 0).blocked is None


def declare(**settings):
    return TableSettings.model_validate({"name": "ks.t", **settings})


def test_tables_move_with_all_that_users_built_on_them(pipeline):
    pipeline.reset(table_of(id="*int", c="+int", v="int", s="~int"))
    pipeline.query(USERS_OWN)
    pipeline.query("CREATE TABLE ks.past ()")
    pipeline.promote(pipeline.event(1, id=1, c=1, v=1))
    pipeline.stage([pipeline.event(2, id=1, c=1, v=2)])
    names = {"history_table": "elsewhere.past", "stage_table": "elsewhere.t"}
    moved = declare(replica_table='ks."Now"', **names).destination
    catalog.move_tables(pipeline.db, TABLE.name, moved)
    pipeline.promoter.reach(0)
    pipeline.promote(pipeline.event(3, "UPDATE", "STATIC", id=1, s=3))
    assert pipeline.query('SELECT v, s FROM ks."Now" JOIN ks."Now_static" USING (id)') == [(2, 3)]
    pipeline.promoter.reach(microseconds(4))
    assert pipeline.query("SELECT v FROM elsewhere.past_as_of($1)", moment(1)) == [(1,)]
    assert pipeline.query("SELECT s FROM elsewhere.past_static_as_of($1)", moment(3)) == [(3,)]
    assert pipeline.query("SELECT replica_table FROM cdc_metadata.table_list") == [('ks."Now"',)]
    pipeline.assert_sound()
    assert_users_own_survive(pipeline, [(1,)])


def test_declared_indexes_come_and_go_and_users_own_stay(pipeline):
    def apply(*declared):
        table = pipeline.entry.table
        indexes.apply(pipeline.db, table, indexes.resolve(table, declare(indexes=declared).indexes))
        found = "SELECT indexname, indexdef FROM pg_indexes WHERE indexname ~ '^(messina|mine)'"
        return {text.partition(" ON ")[2]: name for name, text in pipeline.query(found)}

    pipeline.query("CREATE INDEX mine ON ks.t (s)")
    on_replica = {"columns": ["b", "A"]}
    first = apply(
        on_replica,
        {"layer": "history", "columns": ["_correlation_id"]},
        {"layer": "stage", "columns": ["b"]},
    )
    assert set(first) == {
        "ks.t USING btree (s)",
        "ks.t USING btree (b, a)",
        "ks_history.t USING btree (_correlation_id)",
        "ks_stage.t USING hash (after_b)",
    }
    listed = "SELECT indexes FROM cdc_metadata.column_list WHERE (layer, column_name) = ($1, $2)"
    assert pipeline.query(listed, "replica", "b") == [([first["ks.t USING btree (b, a)"]],)]
    assert apply(on_replica) == {text: n for text, n in first.items() if text.startswith("ks.t")}
    for wrong, complaint in (
        ({"columns": ["_valid_to"]}, "has the columns"),
        ({"layer": "stage", "columns": ["a", "b"]}, "could make the stage"),
    ):
        with pytest.raises(MessinaError, match=complaint):
            apply(wrong)


def test_a_blocked_table_is_only_as_far_as_its_last_slice(pipeline):
    name = pipeline.entry.table.name

    def has_reached_50_after(index, diverted_until):
        control.block(pipeline.db, Slice(name, index, 2), "why", Checkpoint(1), diverted_until)
        return progress.read(pipeline.db, name, 50).has_reached(50)

    steps = [(0, 60), (1, 40), (0, 70), (1, 55)]
    assert [has_reached_50_after(*step) for step in steps] == [False, False, False, True]
