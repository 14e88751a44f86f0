"""What site.yml leaves alone while a restore is unfinished."""

import struct
import threading
from datetime import timedelta
from types import SimpleNamespace

import pytest
import yaml
from tests.support.repositories import open_repository, record_restore, statement

from messina.backup.repository.documents import now
from messina.backup.repository.restores import PutBack
from messina.model.names import TableName
from messina.provision.scylla import cql_files, cql_plan
from messina.provision.tables import restoring
from messina.provision.tables.restoring import Restoring

NAME = TableName("ks", "t")
SCRIPT = """USE ks;
CREATE TABLE IF NOT EXISTS t (id int PRIMARY KEY);
CREATE TABLE other (id int PRIMARY KEY, t int);
ALTER TABLE ks.t ADD v text;
CREATE MATERIALIZED VIEW by_v AS SELECT * FROM t WHERE v IS NOT NULL PRIMARY KEY (v, id);
ALTER MATERIALIZED VIEW by_v WITH comment = 'x';
CREATE INDEX ON other (t);
CREATE INDEX ON t (v);
INSERT INTO elsewhere.t (id) VALUES (1);
TRUNCATE t;
"""


def config_for(directory, tmp_path):
    settings = {"cluster_name": "prod", "backup": {"repository": str(directory)}}
    (path := tmp_path / "messina.yml").write_text(yaml.safe_dump(settings))
    return str(path)


def test_the_table_and_its_views_are_named_with_the_command(tmp_path):
    config = config_for(tmp_path, tmp_path)
    assert Restoring.read(config) == Restoring()
    assert not list(tmp_path.rglob("*.json"))  # a new repository is not set up by looking
    owed = PutBack(tombstone_gc={}, derived=[statement("view", "by_v")])
    record_restore(open_repository(tmp_path), "1", now(), until="latest", put_back=owed)
    found = Restoring.read(config)
    assert (set(found.reasons), found.doubt) == ({NAME, TableName("ks", "by_v")}, None)
    assert "messina restore ks.t --backup 1 --until latest --confirm prod" in found.reasons[NAME]


def test_a_repository_that_is_gone_or_silent_only_leaves_a_doubt(tmp_path, monkeypatch):
    assert (
        "unmounted" in Restoring.read(config := config_for(tmp_path / "unmounted", tmp_path)).doubt
    )
    over = threading.Event()
    monkeypatch.setattr(restoring, "_PATIENCE_SECONDS", 0.05)
    monkeypatch.setattr(restoring, "_ask", lambda _: over.wait(10))
    assert "did not answer" in Restoring.read(config).doubt
    over.set()


def stored(key, value):
    """An option, as system_schema has it."""
    texts = (struct.pack("<i", len(text)) + text.encode() for text in (key, value))
    return struct.pack("<i", 1) + b"".join(texts)


@pytest.mark.parametrize(
    ("doubt", "cdc", "mode", "is_suspect"),
    [
        ("No answer", "false", "disabled", True),
        ("No answer", "true", "disabled", False),
        ("No answer", "false", "timeout", False),
        (None, "false", "disabled", False),
    ],
)
def test_in_doubt_a_table_is_judged_by_its_options(doubt, cdc, mode, is_suspect):
    options = {"cdc": stored("enabled", cdc), "tombstone_gc": stored("mode", mode)}
    cql = SimpleNamespace(read_system=lambda *_: [(options,)])
    assert bool(Restoring(doubt=doubt).suspicion(cql, NAME)) == is_suspect


@pytest.mark.parametrize(
    ("held", "lines"), [(NAME, [3, 7, 9]), (TableName("messina_provision", "statements_v1"), [])]
)
def test_only_the_statements_that_touch_the_table_wait(held, lines):
    pending, warnings = cql_plan.Plan(cql_plan.read([("a.cql", SCRIPT)]), []).pending, []
    ready = cql_files.without_waiting(pending, {held: "Complete it."}, warnings.append)
    assert [found.line for found, _ in ready] == lines
    assert warnings[0] == "a.cql, line 2 waits for a later run. Complete it."


def test_it_knows_when_a_table_was_last_restored(tmp_path):
    first, last = now() - timedelta(days=1), now()
    for at in (first, last):
        record_restore(open_repository(tmp_path), "1", at, finished_at=at)
    assert Restoring.read(config_for(tmp_path, tmp_path)).restored_at == {"ks.t": last}
