"""Messina's readers, on what ScyllaDB itself answered. What is expected is in the scripts."""

import base64
import json
from contextlib import closing
from dataclasses import replace
from urllib.parse import unquote

import pytest
from tests.recordings.player import KEYSPACE, SCRIPTS, steps_of
from tests.recordings.recording import RELEASES, Recording
from tests.support.http_server import server  # noqa: F401
from tests.support.repositories import table as some_table

from messina.backup.cluster.describe import read_catalog
from messina.backup.create.sstables import is_encrypted, list_components, read_pieces
from messina.clients.scylla.rest import Rest, RestRefusedError, SnapshotExistsError
from messina.clients.scylla.schema import read_table
from messina.core.errors import MessinaError
from messina.model.names import TableName
from messina.pipeline.schema.limits import check_replicable


@pytest.fixture(params=RELEASES, ids=str)
def recorded(request):
    return lambda script: Recording(request.param, script)


@pytest.mark.parametrize("script", SCRIPTS)
def test_the_recording_is_of_todays_script(recorded, script):
    assert [answer["run"] for answer in recorded(script).steps] == steps_of(script)


def written(event):
    return {field: event["after"][field] for field in event["touched"]}


def test_each_type_has_its_documented_value(recorded):
    _, (ordinary, least, greatest, nulls, with_zero) = recorded("types").events("scalars")
    assert written(ordinary) == {
        "a": "plain",
        "t": "Scilla é Cariddi 🌊",
        "b": b"\0\xff",
        "bo": True,
        "ip": "192.0.2.1",
        "u": "6ab09bec-e68e-48d9-a5f8-97e6fb4c9b47",
        "tu": "50554d6e-29bb-11e5-b345-feff819cdc9f",
        "ti": 7,
        "si": 300,
        "i": 70_000,
        "bi": 5_000_000_000,
        "f": 0.5,
        "d": 0.1,
        "vi": "123456789012345678901234567890",
        "de": "12.50",
        "ts": 1772366405123,
        "da": 20513,
        "tm": 43205123456789,
        "du": "14mo3d14400000000005ns",
    }
    edges = {"t": "", "b": b"", "ip": "2001:db8::1", "bi": -(2**63), "de": "-1E+30", "ts": -1}
    assert edges.items() <= written(least).items()
    edges = {"t": "it's", "bi": 2**63 - 1, "de": "0.000", "tm": 86_399_999_999_999}
    assert edges.items() <= written(greatest).items()
    assert written(nulls) == {"i": None, "t": None}
    assert "\0" not in written(with_zero)["t"]


def test_frozen_values_are_json(recorded):
    _, (first, empty, _) = recorded("types").events("frozen_values")
    assert {field: json.loads(text) for field, text in written(first).items()} == {
        "l": [3, 1, 3],
        "s": ["a", "b"],
        "m": {"1": "one", "2": "two"},
        "tu": [1, "a", True],
        "p": {"x": 1, "label": "a"},
        "deep": {"a": [{"x": 1, "label": None}, {"x": None, "label": "b"}]},
    }
    assert (written(empty)["l"], written(empty)["p"]) == ("[]", '{"x":null,"label":null}')


def test_a_user_type_that_was_nulled_is_null(recorded):
    _, events = recorded("collections").events("t")
    overwritten, nulled = (written(e)["u"] for e in events if e["primary_key"].get("c") == 2)
    assert (json.loads(overwritten)["zip"], nulled) == (2, None)


def test_a_nulled_user_type_that_is_excluded_keeps_no_row_alive(recorded):
    _, events = recorded("collections").events("t", excluded=["u"])
    alive = {
        key: [e["hidden_value"] for e in events if e["primary_key"].get("c") == key]
        for key in (2, 4)
    }
    assert alive == {2: [True, False], 4: [False]}


def test_images_are_the_rows_before_and_after(recorded):
    _, (inserted, updated, *_) = recorded("images").events("t")
    assert (inserted["before"], inserted["after"]["m"]) == (None, '{"1":1}')
    assert [(row["v"], row["w"]) for row in (updated["before"], updated["after"])] == [
        (1, None),
        (1, 2),
    ]


def test_a_write_with_several_lifetimes_gives_an_event_for_each(recorded):
    _, events = recorded("ttls").events("t")
    found = {(e["ttl"], *e["touched"]) for e in events if e["primary_key"].get("c") in (3, 6)}
    assert found == {(9000, "v"), (None, "w"), (8000, "v"), (9000, "w")}


def test_the_catalog_has_each_tables_options_views_and_indexes(recorded):
    catalog = read_catalog(recorded("schema"))
    tables = {table.ref.table: table for table in catalog.tables.values()}
    assert set(tables) == {"Ledger", "changing", "local", "plain", "tally", "was_logged", "whole"}
    ledger, off = tables["Ledger"], tables["was_logged"]
    assert (ledger.cdc["ttl"], ledger.tombstone_gc["mode"]) == ("7200", "immediate")
    assert (ledger.rate_limit, ledger.partition_key) == (
        {"max_writes_per_second": "500"},
        ["a", "b"],
    )
    assert (off.cdc, off.rate_limit, catalog.uses_tablets(KEYSPACE)) == (None, None, False)
    assert sorted(tables["plain"].dropped_columns) == ["again", "gone"]
    assert sorted(row.name for row in tables["plain"].derived) == ["ByKey", "by_v", "by_w"]


def test_a_description_is_corrected_where_it_would_make_something_else(recorded):
    text = {
        row.name: " ".join(row.cql.split()) for row in read_catalog(recorded("schema")).statements
    }
    assert " AS SELECT * FROM " in text["Everything"]
    assert " AS SELECT v, k FROM " in text["by_v"]
    assert text["in_partition"].endswith('(("k"), "Mixed");')
    [keys_only] = (r for r in read_catalog(recorded("compact")).statements if r.name == "keys_only")
    assert "( k int, c int, PRIMARY KEY" in " ".join(keys_only.cql.split())


@pytest.mark.parametrize("with_passwords", [False, True])
def test_6_2s_roles_are_described_as_a_later_release_would(with_passwords):
    catalog = read_catalog(Recording((6, 2, 3), "schema"), with_passwords=with_passwords)
    readers, app, *rest = (
        row.cql.replace(f"{KEYSPACE} ", "").replace(f"{KEYSPACE}_", "").replace(KEYSPACE, "ks")
        for row in catalog.statements
        if row.keyspace is None
    )
    assert readers == 'CREATE ROLE "Readers" WITH LOGIN = false AND SUPERUSER = false;'
    assert app.startswith(
        'CREATE ROLE "app" WITH ' + ("HASHED PASSWORD = '$6$" if with_passwords else "LOGIN = true")
    )
    assert rest == [
        'GRANT "Readers" TO "app";',
        'GRANT SELECT ON KEYSPACE "ks" TO "Readers";',
        'GRANT MODIFY ON "ks"."Ledger" TO "app";',
        'GRANT DESCRIBE ON ALL ROLES TO "app";',
        'GRANT ALTER ON ROLE "Readers" TO "app";',
        """CREATE SERVICE LEVEL "level" WITH TIMEOUT = 1500ms AND WORKLOAD_TYPE = 'batch';""",
        'ATTACH SERVICE LEVEL "level" TO "app";',
    ]


def test_a_compact_table_has_the_columns_that_a_select_shows(recorded):
    def read(name):
        return read_table(recorded("compact"), TableName(KEYSPACE, name))

    assert [(column.name, column.kind.value) for column in read("one_row").columns] == [
        ("k", "partition_key"),
        ("v", "regular"),
        ("w", "regular"),
    ]
    assert [column.name for column in read("keys_only").columns] == ["k", "c"]
    check_replicable(replace(read("keys_only"), is_compact=False))
    with pytest.raises(MessinaError, match="COMPACT STORAGE table of keys alone"):
        check_replicable(read("keys_only"))


@pytest.fixture
def rest(recorded, server):  # noqa: F811
    """A node that gives each call's recorded answers in turn, and knows no other call."""
    left = [answer for answer in recorded("rest").steps if "status" in answer]

    def answer(method, target, _):
        [found, *_] = (a for a in left if a["run"] == f"{method} {unquote(target)}")
        left.remove(found)
        return found["status"], b"" if found["body"] is None else json.dumps(found["body"]).encode()

    server.answer = answer
    with closing(Rest(server.url)) as client:
        yield client


def test_a_nodes_answers_are_understood(rest):
    name = TableName(KEYSPACE, "t")
    assert rest.members() == {rest.host_id(): "192.0.2.1"}
    assert (rest.operation_mode(), rest.serves_clients(), rest.down_addresses()) == (
        "NORMAL",
        True,
        [],
    )
    assert (rest.vnode_keyspaces(), rest.tablet_keyspaces()) == ([KEYSPACE], [])
    assert (rest.tables(), rest.write_count(name)) == ([name], 1)
    rest.take_snapshot("saved", KEYSPACE, ["t"])
    with pytest.raises(SnapshotExistsError):
        rest.take_snapshot("saved", KEYSPACE, ["t"])
    assert rest.snapshots() == {"saved": {name}}
    assert rest.snapshots() == {"saved": {name}, "1700000000000-t": {name}}
    rest.load_and_stream(name, 5, primary_only=True)
    with pytest.raises(RestRefusedError, match="Can't find a keyspace"):
        rest.flush("absent")


def test_a_snapshots_files_are_whole_by_its_manifest_and_digest(recorded, tmp_path):
    table, files = some_table().ref, recorded("rest").left["files"]
    (directory := tmp_path / table.directory / "snapshots/saved").mkdir(parents=True)
    for name, content in files.items():
        (directory / name).write_bytes(base64.b64decode(content))
    components = list_components(tmp_path, table, "saved")
    assert {path.name for path in components} == set(files) - {"manifest.json", "schema.cql"}
    [data] = (path for path in components if path.name.endswith("Data.db"))
    assert not is_encrypted(data)
    assert b"".join(map(b"".join, read_pieces(data, 16))) == data.read_bytes()
    data.write_bytes(data.read_bytes()[::-1])
    with pytest.raises(MessinaError, match="does not match its Digest"):
        list(map(list, read_pieces(data, 16)))
