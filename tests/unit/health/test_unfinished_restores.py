"""What `status`, `doctor`, `backup list` and the metrics say of tables that need a hand."""

from datetime import datetime, timedelta, timezone
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from tests.support.repositories import catalog, open_repository, publish, record_restore, table
from typer.testing import CliRunner

from messina.backup.cluster.lock import Lock
from messina.backup.create.metrics import Metrics
from messina.backup.repository.documents import now
from messina.backup.unfinished import unfinished_restores
from messina.cli.app import app
from messina.config.backup import NodeSettings
from messina.health.doctor import restore_checks
from messina.health.doctor.check import judge
from messina.health.doctor.run import _of_protection
from messina.health.readings.replicas import Replicas
from messina.health.status import Status
from messina.model.names import TableName

BEGAN = datetime(2026, 3, 1, 12, tzinfo=timezone.utc)
COMMAND = "messina restore ks.t --backup 1 --until backup --confirm prod"


@pytest.fixture
def repository(tmp_path):
    repository = open_repository(tmp_path)
    publish(repository, "1", catalog(table()))
    return repository


@pytest.fixture
def messina(tmp_path, repository):
    settings = {
        "cluster_name": "prod",
        "backup": {"repository": str(tmp_path)},
        "tables": [{"name": "ks.t"}, {"name": "ks.added"}],
    }
    (config := tmp_path / "messina.yml").write_text(yaml.safe_dump(settings))
    return lambda *words: CliRunner().invoke(app, [*words, "--config", str(config)])


def interrupt(repository):
    return record_restore(repository, "1", BEGAN, until="backup")


def test_status_fails_with_the_command_unless_the_restore_is_running(repository, messina):
    assert messina("status").exit_code == 0
    interrupt(repository)
    shown = messina("status")
    assert (shown.exit_code, COMMAND in shown.stdout) == (1, True)
    with Lock.take(repository, "restore of ks.t until backup").held():
        shown = messina("status")
    assert (shown.exit_code, COMMAND in shown.stdout) == (0, False)
    assert "is still running" in shown.stdout


@pytest.mark.parametrize(
    ("purpose", "is_running"),
    [
        ("restore of ks.t from 1 until latest", True),
        ("restore of ks.* until latest", True),
        ("restore of every keyspace until latest", True),
        ("restore of ks.old into ks.t", True),
        ("restore of ks.t into ks.copy", False),
        ("restore of ks.t2 until latest", False),
        ("restore of 2 key(s) of ks.t until latest", False),
        ("backup", False),
    ],
)
def test_only_a_restore_into_the_table_counts_as_running(repository, purpose, is_running):
    interrupt(repository)
    with Lock.take(repository, purpose).held():
        assert [found.is_running for found in unfinished_restores(repository)] == [is_running]


def test_doctor_gives_the_table_no_other_advice(repository):
    interrupt(repository)
    others = [judge("source", name, "CDC is off", "Run site.yml.") for name in ("ks.t", "ks.u")]
    ours, kept = restore_checks.put_first(unfinished_restores(repository), others)
    assert (ours.subject, ours.ok, ours.fix.endswith(COMMAND)) == ("ks.t", False, True)
    assert kept.subject == "ks.u"


def test_the_metric_carries_the_command_until_the_restore_is_completed(repository, tmp_path):
    def samples():
        node = NodeSettings(state_directory=tmp_path / "state", metrics_file=tmp_path / "m.prom")
        Metrics(node, "prod").note_backups(repository)
        lines = node.metrics_file.read_text().splitlines()
        return [line for line in lines if line.startswith("snapshot_restore_unfinished")]

    interrupt(repository)
    labels = f'cluster="prod",command="{COMMAND}",table="ks.t"'
    assert samples() == [f"snapshot_restore_unfinished{{{labels}}} 1.0"]
    record_restore(repository, "1", BEGAN, resumed_at=BEGAN, finished_at=BEGAN)
    assert samples() == []


def test_a_damaged_record_is_reported(repository, messina):
    Path(repository.url, f"restores/ks.t/{interrupt(repository).id}.json").write_bytes(b"{")
    status, listed = messina("status"), messina("backup", "list")
    assert (status.exit_code, listed.exit_code) == (1, 0)
    assert all(".json is damaged" in shown.stdout for shown in (status, listed))


@pytest.mark.parametrize("command", ["status", "backup list"])
def test_a_table_that_no_backup_holds_is_named(messina, command):
    shown = messina(*command.split())
    [line] = [line for line in shown.stdout.splitlines() if "ks.added" in line]
    assert (shown.exit_code, line.startswith("Unprotected"), "ks.t" in line) == (0, True, False)


@pytest.mark.parametrize(("hours", "is_ok"), [(1, True), (26, False)])
def test_doctor_warns_of_a_new_table_without_a_backup_and_fails_an_old_one(hours, is_ok):
    name = TableName("ks", "added")
    replica = SimpleNamespace(replicated_since=now() - timedelta(hours=hours))
    status = Status(Replicas(False, {name: replica}), None, None, None, {}, unprotected=[name])
    [check] = _of_protection(status)
    assert (check.ok, "ks.added" in check.problem) == (is_ok, True)
