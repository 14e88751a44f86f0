"""A table that has left the list: how it shows, what still works on it, and its removal."""

import json
from dataclasses import replace
from uuid import UUID

import pytest
from tests.support.promoting import table_of
from tests.support.writes import TABLE, microseconds

from messina.config.settings import Settings
from messina.core.errors import MessinaError
from messina.model.destination import Destination
from messina.model.evidence import Entry
from messina.model.names import TableName
from messina.pipeline.state import catalog, evidence, gaps, housekeeping, problems, unlisted

NAME = TABLE.name
OTHER = TableName("ks", "other")
OBJECTS = """
    SELECT nspname || '.' || name FROM (
        SELECT relnamespace, relname FROM pg_class
        UNION ALL SELECT pronamespace, proname FROM pg_proc
        UNION ALL SELECT oid, '' FROM pg_namespace
    ) AS objects (schema, name) JOIN pg_namespace ON oid = schema
    WHERE nspname ~ '^ks' ORDER BY 1"""


@pytest.fixture
def stopped(pipeline, config):
    pipeline.reset(table_of(p="*int", c="+timeuuid", s="~int", v="int"))
    key = "50554d6e-29bb-11e5-b345-feff819cdc9f"
    pipeline.promote(*(pipeline.event(p, p=p, c=key, v=10 * p) for p in (1, 2)))
    pipeline.promoter.reach(microseconds(5))
    config.write_text(json.dumps(json.loads(config.read_text()) | {"tables": []}))
    return pipeline


def remove(db):
    evidence.save(db, record := Entry.begin("removal", str(NAME)))
    unlisted.drop(db, NAME, record)


def add_other(db, **changes):
    other = replace(table_of(p="*int", v="int"), name=OTHER, id=UUID(int=2), **changes)
    catalog.register(db, other, capture_from=0)


def tables_that_name_it(db):
    found = db.execute(
        """SELECT attrelid::regclass::text, attname
        FROM pg_attribute JOIN pg_class ON oid = attrelid
        WHERE relnamespace = 'cdc_metadata'::regnamespace AND relkind = 'r'
            AND attname IN ('table_name', 'source_table', 'subject')"""
    ).fetchall()
    return {
        table.removeprefix("cdc_metadata.")
        for table, column in found
        if db.execute(f"SELECT FROM {table} WHERE {column} = 'ks.t'").rowcount
    }


@pytest.mark.parametrize("named", [(), ("ks.t",)])
def test_status_and_doctor_show_it_and_call_it_no_failure(stopped, messina, named):
    status, shown = messina("status", *named)
    assert (status, shown["tables"]) == (0, [])
    assert [(t["table"], t["is_half_removed"]) for t in shown["stopped"]] == [("ks.t", False)]
    assert "ks.t: stopped" in messina("status", *named, text=True)[1]

    status, report = messina("doctor", *named)
    [check] = [check for check in report["checks"] if check["subject"] == "ks.t"]
    assert (status, check["name"], check["ok"]) == (0, "listed", True)
    assert "messina.stack.remove_table" in check["fix"]


def test_a_listed_table_is_not_stopped_and_naming_it_shows_no_other(pipeline, messina):
    add_other(pipeline.db)
    assert [table["table"] for table in messina("status")[1]["stopped"]] == ["ks.other"]
    assert [table["table"] for table in messina("status", "ks.*")[1]["stopped"]] == ["ks.other"]
    assert messina("status", "ks.t")[1]["stopped"] == []


def test_changes_and_erase_still_work_on_it(stopped, messina):
    def values():
        return [change["after"]["v"] for change in messina("changes", "ks.t")[1]["changes"]]

    assert values() == ["10", "20"]
    assert messina("erase", "ks.t", "p=1", "--confirm", "messina")[1]["not_found"] == []
    assert values() == ["20"]
    status, refusal = messina("changes", "ks.misspelt")
    assert (status, "ks.misspelt" in refusal["error"]) == (2, True)


def test_its_removal_leaves_only_the_records_that_are_permanent(stopped, messina):
    db = stopped.db
    messina("erase", "ks.t", "p=1", "--confirm", "messina")
    problems.report(db, NAME, "capture", "it failed")
    gaps.record(db, NAME, 1, 2, gaps.CDC_OFF)
    remove(db)
    assert stopped.query(OBJECTS) == []
    assert tables_that_name_it(db) == {"erasures", "erased_keys", "evidence", "gaps"}
    assert stopped.query("SELECT FROM cdc_metadata.gaps WHERE closed_at IS NULL") == []
    assert messina("status")[1]["stopped"] == []
    timeline = messina("evidence", "--since", "1h")[1]["timeline"]
    assert [(e["subject"], e["result"]) for e in timeline if e["kind"] == "removal"] == [
        ("ks.t", "done")
    ]

    catalog.register(db, stopped.shape, capture_from=0)
    assert stopped.failed_checks() == {}


def test_a_neighbour_and_a_table_of_the_users_stay(stopped):
    db = stopped.db
    its_own = set(stopped.query(OBJECTS)) - {(f"ks{end}.",) for end in ("", "_history", "_stage")}
    add_other(db)
    db.execute("CREATE TABLE ks.notes (n int)")
    others = set(stopped.query(OBJECTS)) - its_own
    db.execute("CREATE INDEX mine ON ks.t (v)")
    remove(db)
    assert set(stopped.query(OBJECTS)) == others


def test_a_name_that_has_gone_to_another_table_is_not_dropped(stopped):
    stopped.db.execute("DROP TABLE ks.t CASCADE")
    add_other(stopped.db, chosen_destination=replace(Destination.usual(OTHER), replica=NAME))
    remove(stopped.db)
    assert stopped.query("SELECT count(*) FROM ks.t") == [(0,)]


@pytest.mark.parametrize(
    ("statement", "named"),
    [
        ("CREATE VIEW ks.mine AS SELECT v FROM ks.t", "by view ks.mine"),
        ("CREATE VIEW ks.mine AS SELECT 1 FROM ks_history.t_as_of(now())", "by view ks.mine"),
        ("CREATE TABLE ks.mine (p int REFERENCES ks.t_static)", "on table ks.mine"),
        ("CREATE TABLE ks.mine (copies ks.t[])", "table ks.mine"),
    ],
)
def test_what_a_user_built_on_it_is_named_and_nothing_is_dropped(stopped, statement, named):
    stopped.db.execute(statement)
    before = stopped.query(OBJECTS)
    with pytest.raises(MessinaError, match=named):
        remove(stopped.db)
    assert stopped.query(OBJECTS) == before


def test_one_that_is_half_removed_says_so_and_cannot_be_added(stopped, messina):
    evidence.save(stopped.db, record := Entry.begin("removal", str(NAME)))
    assert messina("status")[1]["stopped"][0]["is_half_removed"]
    assert messina("doctor")[0] == 1
    unlisted.refuse_half_removed(stopped.db, [OTHER])
    with pytest.raises(MessinaError, match="has not finished"):
        unlisted.refuse_half_removed(stopped.db, [OTHER, NAME])
    unlisted.drop(stopped.db, NAME, record)
    unlisted.refuse_half_removed(stopped.db, [NAME])


def test_what_is_left_after_dropping_its_tables_by_hand_can_still_be_removed(stopped):
    stopped.db.execute("DROP SCHEMA ks, ks_history CASCADE; DROP TABLE ks_stage.t")
    housekeeping.purge(stopped.db, Settings())
    assert catalog.find(stopped.db, NAME)
    remove(stopped.db)
    assert stopped.query(OBJECTS) == []
