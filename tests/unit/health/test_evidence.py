"""`messina evidence` where there are only backups."""

import json
import shutil
from dataclasses import replace
from datetime import timedelta

import pytest
from tests.support.lab import REPOSITORY
from tests.support.repositories import record_restore
from tests.support.small_cluster import SmallCluster

from messina import __version__
from messina.backup.cluster.lock import Lock
from messina.backup.repository import drills
from messina.backup.repository.documents import new_id, now
from messina.backup.repository.drills import Drill, TableDrill
from messina.config.settings import Settings
from messina.core.errors import MessinaError
from messina.health.evidence import page, period
from messina.model.evidence import Entry

KEY = "user_id=1001"


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    monkeypatch.setenv("MESSINA_OPERATOR", "<b>on-call</b>")
    cluster = SmallCluster(tmp_path)
    cluster.nodes["a"].hold(b"one")
    return cluster


def gather(cluster, since=None, until=None):
    return period.gather(cluster.settings, since or now() - timedelta(days=1), until)


def told(evidence):
    return [(entry.kind, entry.result) for entry in evidence.timeline]


def failed_drill():
    wrong = TableDrill(table="ks.t", verdict="failed", wrong=1, examples=({"key": KEY},))
    return Drill(id=new_id(), started_at=now(), verdict="failed", critical=False, tables=(wrong,))


def test_a_backup_stays_in_evidence_when_it_is_pruned(cluster):
    made = [cluster.back_up() for _ in range(3)]
    before = gather(cluster)
    cluster.prune()
    assert cluster.repository.backup_ids() == [made[-1].id]

    found = gather(cluster)
    assert [(e.id, e.result, e.operator, e.version) for e in found.timeline] == [
        (manifest.id, "complete", "<b>on-call</b>", __version__) for manifest in made
    ]
    assert [entry.details.pop("pruned_at", None) is None for entry in found.timeline] == [0, 0, 1]
    assert (found.timeline, found.exit_status) == (before.timeline, 0)
    assert found.timeline[0].details["tables"] == ["ks.t"]


def test_what_failed_or_died_is_there_without_its_words(cluster, tmp_path):
    repository, backup = cluster.repository, cluster.back_up()
    with pytest.raises(MessinaError), Lock.take(repository, "backup").held():
        raise MessinaError(f"No room for {KEY}")
    with Lock.take(repository, "drill").held():
        drills.save(repository, failed_drill())
    with (lock := Lock.take(repository, "restore of ks.t until latest")).held():
        record_restore(repository, backup.id, now(), finished_at=now(), discarded_writes=7)
        lock.note(summary=(f"{KEY} lacks 3 to 4",))
    with Lock.take(repository, "prune").held():
        pass
    Lock.take(repository, "drill")
    cluster.free_the_lock()

    found = gather(cluster)
    assert told(found) == [
        ("backup", "complete"),
        ("backup", "failed"),
        ("drill", "failed"),
        ("restore", "done"),
        ("drill", "died"),
    ]
    assert found.exit_status == 1
    assert {entry.operator for entry in found.timeline} == {"<b>on-call</b>"}
    (restored,) = found.of("restore")[0].details["tables"]
    assert (restored["backup"], restored["discarded_writes"]) == (backup.id, 7)
    page.write(found, tmp_path / "page.html")
    text = (tmp_path / "page.html").read_text()
    assert all(entry.id in text for entry in found.timeline)
    assert "<b>" not in text
    assert KEY not in text + json.dumps(found.as_json(), default=str)


def test_only_the_period_counts(cluster):
    times = [now(), *((cluster.back_up(), now())[1] for _ in range(3))]
    assert len(gather(cluster, times[1], times[2]).timeline) == 1
    assert gather(cluster, times[0] - timedelta(hours=1), times[0]).exit_status == 3
    longest = gather(cluster, times[0] - timedelta(hours=1)).tally("backup")
    assert 3600 <= longest.longest_without_seconds < 3660
    with pytest.raises(MessinaError, match="is not before"):
        gather(cluster, times[2], times[1])


def test_a_damaged_record_is_named_and_hides_no_other(cluster, tmp_path):
    cluster.back_up()
    (entry,) = tmp_path.glob("store/clusters/prod/log/*.json")
    entry.write_text("{")
    found = gather(cluster)
    assert (told(found), found.exit_status) == ([("backup", "complete")], 1)
    assert entry.name in found.damage[0]


def test_runs_that_never_reach_a_verdict_are_not_all_well(cluster):
    cluster.back_up()
    tried = replace(Entry.begin("reconciliation", "ks.t"), result="could not be checked")
    found = gather(cluster)
    assert replace(found, timeline=[*found.timeline, tried]).exit_status == 3
    assert replace(found, not_reconciled=["ks.t"]).exit_status == 3


def test_no_drill_keeps_a_key(cluster, tmp_path):
    cluster.back_up()
    drills.save(cluster.repository, failed_drill())
    assert not drills.latest(cluster.repository).tables[0].examples
    as_first_released = failed_drill()
    cluster.repository.write(f"drills/{as_first_released.id}.json", as_first_released)
    cluster.prune()
    assert drills.latest(cluster.repository).tables[0].wrong == 1
    assert not any(KEY in path.read_text() for path in tmp_path.glob("store/**/drills/*"))


def test_the_first_releases_repository_gives_its_evidence(tmp_path):
    shutil.copytree(REPOSITORY / "tests/formats/1/repository", tmp_path / "store")
    (folder,) = tmp_path.glob("store/clusters/*")
    settings = Settings(cluster_name=folder.name, backup={"repository": str(tmp_path / "store")})
    found = period.gather(settings, now() - timedelta(days=36500), None)
    assert {path.stem for path in folder.glob("backups/*")} <= {e.id for e in found.of("backup")}
    assert {path.stem for path in folder.glob("drills/*")} == {e.id for e in found.of("drill")}
    assert not found.damage
