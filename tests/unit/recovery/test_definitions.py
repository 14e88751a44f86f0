"""A plan gives the table the definition that it had, or says how it would differ, or refuses."""

import time
from datetime import timedelta

import pytest
from tests.support.repositories import KEY, catalog, open_repository, publish, statement, table

from messina.backup.events.archiver import EventFiles
from messina.backup.repository import restores
from messina.backup.repository.catalog import CatalogColumn
from messina.backup.repository.documents import now
from messina.backup.repository.event_index import EventIndex, Span
from messina.backup.repository.schema_history import SchemaVersion
from messina.core.errors import MessinaError
from messina.model import clock
from messina.model.event import avro_schema, new_event
from messina.model.names import TableName
from messina.model.table import Column, Kind, Table
from messina.model.types import parse_type
from messina.recovery.table.plan import make_plans
from messina.recovery.table.request import Request

NAME, REF = TableName("ks", "t"), table().ref
PAIR = "frozen<udt<payer text, payee text>>"
OTHER = table("other", columns={"id": KEY})


def schema(
    *, ref=REF, dropped=None, options="", pair="payer text, payee text", shared=False, **kinds
):
    """A catalog with `ks.t`, which has those columns."""
    columns = {
        n: CatalogColumn(type=t, kind="regular", position=-1, order="none")
        for n, t in kinds.items()
    }
    made = f"CREATE TABLE ks.t (id int, {', '.join(map(' '.join, kinds.items()))}){options};"
    for name, at in (dropped or {}).items():
        made += f" ALTER TABLE ks.t DROP {name} USING TIMESTAMP {at};"
    rows = [
        statement("type", "pair", f"CREATE TYPE ks.pair ({pair});"),
        statement("table", "t", made),
    ]
    rows.append(
        statement("table", "other", f"CREATE TABLE ks.other (v {'pair' if shared else 'int'});")
    )
    rows.append(statement("grant_permission", "app", "GRANT SELECT ON ks.t TO app;", keyspace=None))
    return catalog(table(ref=ref, columns={"id": KEY, **columns}), OTHER, statements=rows)


class Past:
    """A table's backup, and what the archive has of it afterwards."""

    def __init__(self, repository, first):
        self.repository, self.index = repository, EventIndex.read(repository, "ks.t")
        self.index.cover([Span(start=0, end=clock.now() + 600 * clock.SECOND)])
        self.index.change(exact_from=0, audited_from=0, audited=(2**62, 2**62))
        self.becomes(first)
        publish(repository, "1", first)

    def becomes(self, live, *, watched=True):
        self.live, at = live, clock.now()
        earlier = [
            v.model_copy(update={"seen_until": min(v.seen_until, at if watched else v.since)})
            for v in self.index.head.schemas
        ]
        version = SchemaVersion(since=at, seen_until=2**62, definition=live.definition(NAME))
        self.index.change(schemas=(*earlier, version))

    def write(self, ttl=None, captured_in=0, **kinds):
        cells = (Column(name, parse_type(kind)) for name, kind in kinds.items())
        shape = Table(NAME, REF.id, (Column("id", parse_type("int"), Kind.PARTITION_KEY), *cells))
        event = new_event(shape, b"", clock.now(), "UPDATE", "ROW", {"id": 1}, b"")
        event |= {"touched": list(kinds), "after": {}, "ttl": ttl}
        event["captured_at"] += captured_in * 1000
        (files := EventFiles()).add(avro_schema(shape), event)
        files.move_into(self.index)

    def plan(self, until, **asked):
        self.index.commit()
        until = until if isinstance(until, str) else until.isoformat()
        request = Request.parse("ks.t", **{"until": until, "confirm": "prod", **asked})
        return make_plans(self.repository, self.live, request, dry_run=False)[0]


@pytest.fixture
def past(tmp_path):
    return Past(open_repository(tmp_path), schema(v="text", p="frozen<pair>"))


def test_a_time_brings_back_a_column_that_came_and_went_and_latest_does_not(past):
    past.becomes(schema(v="text", p="frozen<pair>", w="int"))
    then = now()
    time.sleep(0.01)
    past.becomes(schema(v="text", p="frozen<pair>", dropped={"w": clock.now()}))
    plan = past.plan(then)
    assert plan.schema.create == ['CREATE TABLE "ks"."t" (id int, v text, p frozen<pair>, w int)']
    assert (plan.schema.drops_table, plan.differences) == (True, [])
    assert [row.cql for row in plan.put_back.optional] == ["GRANT SELECT ON ks.t TO app;"]
    assert past.plan("latest").schema.create == []


def test_a_copy_and_a_dropped_table_know_of_a_column_that_was_dropped_and_added_again(past):
    past.becomes(schema(v="text", p="frozen<pair>", dropped={"v": 77}))
    assert (
        'ALTER TABLE "ks"."u" DROP v USING TIMESTAMP 77'
        in past.plan("latest", into="ks.u").schema.create
    )
    past.live = catalog(OTHER)
    assert past.plan("latest").definitions.wanted.drop_times == {"v": 77}
    past.live = schema(ref=table().ref, v="text", p="frozen<pair>")
    with pytest.raises(MessinaError, match="does not know that v was dropped"):
        past.plan("latest")


def test_only_a_time_takes_options_back(past):
    then = now()
    past.becomes(schema(v="text", p="frozen<pair>", options=" WITH comment = 'later'"))
    assert [past.plan(until).schema.drops_table for until in (then, "latest", "backup")] == [
        True,
        False,
        False,
    ]


@pytest.mark.parametrize("until", ["backup", "latest"])
def test_a_type_with_its_fields_the_other_way_round_is_refused(past, until):
    past.live = schema(ref=table().ref, v="text", p="frozen<pair>", pair="payee text, payer text")
    with pytest.raises(MessinaError, match="p has another type"):
        past.plan(until)


def test_a_type_goes_back_in_time_unless_it_is_shared(past):
    then, grown = now(), "payer text, payee text, fee int"
    past.becomes(schema(v="text", p="frozen<pair>", pair=grown))
    assert past.plan(then).schema.dropped_types == ["pair"]
    past.live = schema(v="text", p="frozen<pair>", pair=grown, shared=True)
    plan = past.plan(then)
    assert (plan.schema.dropped_types, plan.lacks_consent) == ([], True)
    past.live = schema(ref=table().ref, v="text", pair="payee text, payer text", shared=True)
    with pytest.raises(MessinaError, match="values would change their meaning"):
        past.plan(then, into="ks.u")


def assert_needs_consent(past, until, why):
    plan = past.plan(until)
    assert (plan.lacks_consent, [why in text for text in plan.differences]) == (True, [True])
    assert not past.plan(until, accept_inexact=True).lacks_consent
    assert not past.plan(until, into="ks.u").lacks_consent


def test_a_ttl_that_has_passed_since_needs_consent(past, monkeypatch):
    past.write(ttl=100, v="text", p=PAIR)
    then, present = now(), clock.now()
    assert past.plan(then).differences == []
    monkeypatch.setattr(clock, "now", lambda: present + 101 * clock.SECOND)
    assert_needs_consent(past, then, "The TTL of 1 replayed write(s) has passed")
    assert past.plan("latest").differences == []


def test_writes_that_do_not_fit_need_consent(past):
    past.write(v="int", p=PAIR)
    assert_needs_consent(past, "latest", "writes to v as int are not replayed")


def test_an_excluded_column_needs_consent_and_one_that_was_added_later_does_not(past):
    past.write(v="text", p=PAIR)
    time.sleep(0.01)
    past.becomes(schema(v="text", p="frozen<pair>", w="int"))
    assert past.plan("latest").differences == []
    past.write(v="text", p=PAIR)
    assert_needs_consent(past, "latest", "lack the column w")


def test_a_column_that_was_dropped_before_capture_read_it_needs_consent(past):
    past.write(p=PAIR, captured_in=5)
    then = now()
    time.sleep(0.01)
    past.becomes(schema(p="frozen<pair>", dropped={"v": clock.now()}))
    assert_needs_consent(past, then, "v was dropped before capture had read")
    assert ["v was dropped after the backup" in d for d in past.plan("backup").differences] == [
        True
    ]


def test_a_time_at_which_nobody_watched_the_schema_needs_consent(past):
    then = now()
    past.becomes(schema(v="text", p="frozen<pair>", w="int"), watched=False)
    assert_needs_consent(past, then, "may have changed")


def test_an_archive_of_the_first_release_needs_consent_and_tells_of_newer_columns(past):
    past.index.change(exact_from=None, schemas=())
    past.write(v="text", p=PAIR, w="int")
    assert_needs_consent(past, now(), "An earlier release")
    assert "w" in [column.name for column in past.plan(now(), into="ks.u").guessed_columns]


def test_the_way_back_has_the_definition_and_the_snapshots_of_what_was_replaced(past):
    replaced = schema(v="text", p="frozen<pair>", w="int").definition(NAME)
    record = restores.RestoreRecord(
        id="7",
        backup="1",
        source="ks.t",
        target="ks.t",
        reached=now(),
        started_at=now(),
        resumed_at=now(),
        finished_at=now() + timedelta(microseconds=1),
        put_back=past.plan("backup").put_back,
        safety_snapshots={"a": "tag"},
        replaced=replaced,
    )
    restores.save(past.repository, record)
    command = "messina restore ks.t --backup before_restore_7 --until backup --confirm prod"
    assert record.reverting_command("prod") == command
    plan = past.plan("backup", backup="before_restore_7")
    assert (plan.definitions.wanted, plan.safety_files["a"].tag) == (replaced, "tag")
    with pytest.raises(MessinaError, match="on record are: before_restore_7"):
        past.plan("backup", backup="before_restore_8")
