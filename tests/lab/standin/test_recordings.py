"""The server under test, and Messina's reading of a log, held to what ScyllaDB itself answered."""

import re

import pytest
from tests.recordings import differences
from tests.recordings.player import KEYSPACE, SCRIPTS, Player, empty_keyspace, needs_a_node
from tests.recordings.recording import RELEASES, Recording

from messina.backup.cluster.describe import read_catalog
from messina.clients.scylla.cql import Cql
from messina.clients.scylla.schema import read_table
from messina.config.settings import load
from messina.model import clock
from messina.model.names import TableName
from messina.recovery.replay.apply import apply_events
from messina.recovery.replay.archive import Shape
from messina.recovery.table import schema_plan, table_state
from messina.recovery.table.definitions import Definitions
from messina.recovery.table.request import Request

WITH_LOGS = [script for script in SCRIPTS if script not in ("refusals", "rest", "schema")]


@pytest.fixture
def release(lab):
    """The recorded one that is nearest to the server's."""
    return max((found for found in RELEASES if found <= lab.server.release), default=RELEASES[0])


def gist(answer):
    """Without the wording of errors, the sizes of files, and the defaults of table options."""
    if "refused" in answer:
        return answer["refused"]
    if "status" in answer:
        body = re.sub(r"\b\d+\b", "0", str(answer["body"]))
        return answer["status"], (
            sorted(re.findall(r"[\w.-]+", body)) if answer["status"] == 200 else []
        )
    if answer["run"].startswith("DESCRIBE"):
        return {
            (row["type"], row["name"].strip('"')): sorted(
                re.findall(r"\w+", re.split(r"\sWITH\s", row["create_statement"])[0].lower())
            )
            for row in answer["rows"]
        }
    return answer.get("rows"), answer.get("logged")


@pytest.mark.parametrize("script", SCRIPTS)
def test_it_answers_as_scylladb_did(lab, release, script):
    if needs_a_node(script) and not lab.has_node:
        pytest.skip("the cluster's file has no `node`")
    recorded = Recording(release, script).steps
    with empty_keyspace(lab) as session:
        answers = Player(lab, session, script).play()
    assert [a["run"] for a in answers] == [a["run"] for a in recorded], "Run `make record`"
    known, unexplained, differing = differences.known(lab.server, release, script), [], []
    for now, then in zip(answers, recorded, strict=True):
        excuses = [excuse for step, excuse in known.items() if step in now["run"]]
        if gist(now) != gist(then):
            if not any(excuse(gist(now), gist(then)) for excuse in excuses):
                unexplained.append(f"{now['run']}\n  gave {gist(now)}\n  not  {gist(then)}")
            differing += [step for step in known if step in now["run"]]
    assert not unexplained, "\n".join(unexplained)
    if lab.server.is_standin:
        assert set(known) - set(differing) == set(), "These no longer differ"


@pytest.mark.parametrize("script", WITH_LOGS)
def test_the_events_of_a_recorded_log_replay_to_the_recorded_table(lab, release, script):
    recording, compared = Recording(release, script), 0
    with empty_keyspace(lab) as session, Cql(load(lab.config).scylla) as cql:
        player = Player(lab, session, script)
        for step in (answer["run"] for answer in recording.steps):
            if step.startswith(("CREATE", "ALTER TYPE")):
                plain = step.replace("COMPACT STORAGE AND", "")
                session.execute(plain.replace("'enabled': true", "'enabled': false"))
            elif name := re.fullmatch(r'SELECT \* FROM "?(\w+)"?', step):
                table, events = recording.events(name[1])
                since = clock.now() - events[-1]["commit_timestamp"]  # or their TTLs have passed
                moved = (e | {"commit_timestamp": e["commit_timestamp"] + since} for e in events)
                shape = Shape(table.primary_key, table.cells)
                apply_events(cql, table, ((shape, event) for event in moved))
                assert player.answer(step)["rows"] == recording.answer_to(step)["rows"], step
                compared += 1
    assert compared


def test_a_recorded_description_makes_the_same_tables_views_and_indexes(lab, release):
    saved = read_catalog(Recording(release, "schema"))
    with empty_keyspace(lab), Cql(load(lab.config).scylla) as cql:
        for table in saved.tables.values():
            request, live = Request(table.ref.name, table.ref.name), read_catalog(cql)
            described = saved.definition(table.ref.name)
            found = Definitions(backed_up=described, replaced=None, wanted=described)
            owed = schema_plan.put_back(request, found, saved, live, None)
            for statement in schema_plan.changes(request, found, saved, live).create:
                cql.execute(statement)
            table_state.put_back(cql, table.ref.name, owed)
        made = read_catalog(cql).tables
        columns = read_table(cql, TableName(KEYSPACE, "plain")).columns
    assert [column.name for column in columns if column.last_dropped] == ["again"]

    def shape(table):
        lacks = "in_partition" if lab.server.is_standin else None  # a local index
        derived = sorted(row.name for row in table.derived if row.name != lacks)
        return table.columns, sorted(table.dropped_columns), table.cdc, table.rate_limit, derived

    assert TableName(KEYSPACE, "Ledger").dotted in saved.tables
    assert {name: shape(made[name]) for name in saved.tables} == {
        name: shape(table) for name, table in saved.tables.items()
    }
