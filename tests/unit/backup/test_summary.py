"""What the agents report of the backups, and how a large cluster shares the reading."""

import math
from datetime import timedelta

import pytest
from prometheus_client.parser import text_string_to_metric_families

from messina.backup.cluster.lock import Lock, read_lock
from messina.backup.create import summary
from messina.backup.create.metrics import Metrics
from messina.backup.events.own_heads import OwnHeads
from messina.backup.repository.documents import now
from messina.backup.repository.event_index import EventIndex
from messina.backup.repository.repository import manifest_key
from messina.core.errors import UnavailableError
from messina.model.names import TableName

TABLES = [TableName("ks", f"t{number}") for number in range(20)]


def readers(repository, nodes):
    return sum(summary.share(repository, TABLES, nodes)[1] for _ in range(nodes))


def pass_time(monkeypatch, seconds):
    monkeypatch.setattr(summary, "now", lambda: now() + timedelta(seconds=seconds))


def test_each_node_of_a_small_cluster_reads_for_itself(cluster):
    assert readers(cluster.repository, 3) == 3
    assert cluster.repository.store.get("summary.json") is None


def test_in_a_large_one_a_reading_serves_until_it_is_old_or_a_run_begins_or_ends(
    cluster, monkeypatch
):
    repository = cluster.repository
    assert [readers(repository, 30), readers(repository, 30)] == [1, 0]
    with Lock.take(repository, "backup").held():
        assert readers(repository, 30) == 1
        assert summary.share(repository, TABLES, 30)[0].is_running
    assert readers(repository, 30) == 1
    pass_time(monkeypatch, 181)
    assert readers(repository, 30) == 1


def test_another_agent_reads_when_the_first_has_died_or_left_damage(cluster, monkeypatch):
    def die(*_):
        raise UnavailableError("gone")

    repository = cluster.repository
    with monkeypatch.context() as patch:
        patch.setattr(summary, "read", die)
        with pytest.raises(UnavailableError):
            summary.share(repository, TABLES, 30)
    assert summary.share(repository, TABLES, 30) == (None, False)
    pass_time(monkeypatch, 61)
    assert readers(repository, 30) == 1
    repository.store.put_if("summary.json", b"{", repository.store.get("summary.json").version)
    assert readers(repository, 30) == 1


def test_a_table_that_keeps_failing_ages_alone(cluster):
    def back_up(hours_ago, sizes, **changes):
        made = cluster.back_up(at=now() - timedelta(hours=hours_ago))
        share = made.shares["a"].model_copy(update={"table_bytes": sizes})
        changes |= {"shares": {"a": share}, "short_tables": tuple(changes.get("failed", ()))}
        cluster.repository.write(manifest_key(made.id), made.model_copy(update=changes))

    node, failed = cluster.nodes["a"].settings, dict.fromkeys(["ks.u", "ks.new", "ks.gone"], "bad")
    back_up(50, {"ks.t": 10**6, "ks.u": 10**7})
    back_up(2, {"ks.t": 10**6}, status="degraded", failed=failed, dropped=("ks.gone",))
    Metrics(node, "prod").note_failure(read_lock(cluster.repository).record.id)
    back_up(1, {"ks.t": 5}, status="partial")
    Metrics(node, "prod").note_backups(cluster.repository)
    found = {
        (sample.name.removeprefix("snapshot_"), sample.labels.get("table")): round(sample.value, 1)
        for family in text_string_to_metric_families(node.metrics_file.read_text())
        for sample in family.samples
    }
    figures = [
        found[name, None] for name in ("age_hours", "degraded", "size_mb", "previous_size_mb")
    ]
    assert figures == [2, 0, 1, 1]
    ages = {table: age for (name, table), age in found.items() if name == "failed_table_age_hours"}
    assert ages == {"ks.u": 50, "ks.new": math.inf}
    # Which is what keeps MessinaBackupFailed quiet.
    last = [found[f"last_{kind}_timestamp_seconds", None] for kind in ("failure", "success")]
    assert last[0] <= last[1]


def test_the_archiver_reads_a_head_only_after_another_has_changed_it(cluster, monkeypatch):
    def add(index):
        index.add(b"events", 1, 2, 1)
        index.commit()
        return True

    repository, heads, read, reads = cluster.repository, OwnHeads(), EventIndex.read, []
    monkeypatch.setattr(EventIndex, "read", lambda *given: reads.append(1) or read(*given))
    for _ in range(3):
        heads.advance(repository, "ks.t", add)
    add(read(repository, "ks.t"))
    heads.advance(repository, "ks.t", add)
    assert (len(reads), len(read(repository, "ks.t").head.files)) == (2, 5)
