from datetime import timedelta
from pathlib import Path

from messina.backup import upkeep
from messina.backup.repository import verifications
from messina.backup.repository.documents import now
from messina.health.evidence import period


def back_up(cluster, rows):
    cluster.nodes["a"].hold(rows)
    return cluster.back_up().id


def verify(cluster, backup=None):
    return upkeep.verify(cluster.settings, backup, "bytes", print, copy=False, archive=False)


def test_a_sound_older_backup_does_not_clear_the_newest(cluster):
    older, newest = back_up(cluster, b"one"), back_up(cluster, b"two")
    files = Path(cluster.repository.url).glob("objects/*/*")
    next(path for path in files if path.read_bytes() == b"two").write_bytes(b"twx")
    assert verify(cluster).problems
    assert not verify(cluster, older).problems
    latest = verifications.latest(cluster.repository, "backup")
    assert (latest.subject, latest.verdict) == (newest, "failed")


def test_the_older_backups_are_verified_in_turn(cluster):
    first = back_up(cluster, b"one")
    assert upkeep.verify_longest_unverified(cluster.settings, print) is None
    second, _ = back_up(cluster, b"two"), back_up(cluster, b"three")
    turns = [upkeep.verify_longest_unverified(cluster.settings, print).backup for _ in range(3)]
    assert turns == [first, second, first]


def test_a_damaged_record_is_named_and_hides_no_other(cluster):
    first = back_up(cluster, b"one")
    verify(cluster)
    back_up(cluster, b"two")
    verify(cluster)
    (damaged := max(Path(cluster.repository.url).glob("verifications/*"))).write_text("{")
    assert verifications.latest(cluster.repository, "backup").subject == first
    evidence = period.gather(cluster.settings, now() - timedelta(days=1), None)
    assert [damaged.name in cause for cause in evidence.damage] == [True]
    assert [entry.kind for entry in evidence.timeline].count("verification") == 1
