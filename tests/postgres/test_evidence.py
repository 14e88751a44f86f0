"""`messina evidence` where there is a pipeline."""

from dataclasses import replace
from datetime import timedelta

import pytest
from tests.support.repositories import open_repository

from messina.backup.repository.documents import now
from messina.config.settings import Settings
from messina.health.evidence import in_postgres, period
from messina.model import clock
from messina.model.evidence import Entry
from messina.model.names import TableName
from messina.pipeline.state import evidence, gaps, housekeeping, undos

NAME = TableName("ks", "t")


@pytest.fixture(autouse=True)
def _no_earlier_evidence(pipeline):
    pipeline.query("TRUNCATE cdc_metadata.evidence, cdc_metadata.gaps, cdc_metadata.undos CASCADE")


def reconciled(db, result="equal", ago=timedelta(), **details):
    entry, at = Entry.begin("reconciliation", "ks.t"), now() - ago
    evidence.save(db, replace(entry, result=result, started_at=at, ended_at=at, details=details))
    return entry.id


def test_the_command_reports_what_postgresql_has(pipeline, messina, database, tmp_path):
    db, began = pipeline.db, now()
    old = reconciled(db, ago=timedelta(days=400))
    housekeeping.purge(db, Settings(tables=[{"name": "ks.t"}]))
    status, found = messina("evidence", "--since", "500d")
    assert (status, [entry["id"] for entry in found["timeline"]]) == (0, [old])
    assert (found["not_reconciled"], found["sources"]["repository"]) == ([], None)

    gaps.record(db, NAME, clock.ago(3 * 86400), clock.ago(2 * 86400), "the log expired")
    undos.begin(db, "u1", NAME, "undo of the writes to ks.t", "ann", "desk")
    undos.finish(db, "u1", 3, 2, 0)
    in_postgres.note_recovery(Settings(postgres=database), "PostgreSQL", began)
    status, found = messina("evidence", "--since", "1d", "--html", tmp_path / "page.html")
    assert [(entry["kind"], entry["result"]) for entry in found["timeline"]] == [
        ("gap", "open"),
        ("restore", "done"),
        ("undo", "done"),
    ]
    assert (status, found["not_reconciled"]) == (1, ["ks.t"])
    assert "the log expired" in (tmp_path / "page.html").read_text()
    assert "ks.t: open" in messina("evidence", "--since", "1d", text=True)[1]
    assert messina("evidence", "--since", "last week")[0] == 2


@pytest.mark.parametrize(
    ("runs", "is_proved"),
    [
        ([{"scope": "shard 1/2"}, {"scope": "shard 2/2"}], True),
        ([{"scope": "shard 1/2"}, {"scope": "shard 2/2", "result": "differs"}], False),
        ([{"scope": "a sample of 1%"}], False),
        ([{"is_foreign": True}], False),
    ],
)
def test_only_runs_over_all_of_a_replica_prove_it(pipeline, database, runs, is_proved):
    for run in runs:
        reconciled(pipeline.db, **run)
    settings = Settings(postgres=database, tables=[{"name": "ks.t"}])
    found = period.gather(settings, now() - timedelta(hours=1), None)
    assert found.not_reconciled == ([] if is_proved else ["ks.t"])


def test_it_outlasts_a_restore_of_postgresql(pipeline, database, tmp_path):
    reconciled(pipeline.db, "differs", missing=3)
    gaps.record(pipeline.db, NAME, clock.ago(60), clock.ago(30), "the log expired")
    gaps.close(pipeline.db, NAME)
    in_postgres.copy_to_repository(pipeline.db, open_repository(tmp_path))
    settings = Settings(
        cluster_name="prod", postgres=database, backup={"repository": str(tmp_path)}
    )
    since = now() - timedelta(hours=1)
    before = period.gather(settings, since, None).timeline
    assert [entry.result for entry in before] == ["closed", "differs"]
    pipeline.query("TRUNCATE cdc_metadata.evidence, cdc_metadata.gaps")
    assert period.gather(settings, since, None).timeline == before
