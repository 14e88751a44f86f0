import time
from datetime import timedelta
from itertools import count
from pathlib import Path

import pytest
from tests.support.interruptions import Watched
from tests.support.repositories import record_restore

from messina.backup.create import unprotected
from messina.backup.events.archiver import covered_spans
from messina.backup.listing import overview
from messina.backup.repository import damage, event_index, restores
from messina.backup.repository.documents import now
from messina.backup.repository.event_index import (
    ArchivePosition,
    EventIndex,
    Head,
    HeadMovedError,
    Span,
)
from messina.backup.spans import Holdings
from messina.backup.verify import verify
from messina.cli.backup_output import restorable
from messina.clients.kafka.names import Names
from messina.model import clock
from messina.model.checkpoint import Checkpoint
from messina.model.names import TableName

START = now().replace(microsecond=0) - timedelta(days=20)
WINDOW = 5 * clock.SECOND


@pytest.fixture(autouse=True)
def _short_pages(monkeypatch):
    monkeypatch.setattr(event_index, "PAGE_FILES", 3)


def day(number):
    return START + timedelta(days=number)


def stamp(number):
    return clock.from_datetime(day(number))


def archive(cluster, days):
    """A file for each day."""
    index = EventIndex.read(cluster.repository, "ks.t")
    for number in days:
        index.add(b"day %d" % number, stamp(number), stamp(number + 1) - 1, 1)
        index.cover([Span(start=stamp(number), end=stamp(number + 1))])
    index.change(confidence_window=WINDOW)
    index.commit()


def days_in(cluster):
    index = EventIndex.read(cluster.repository, "ks.t")
    return [int(index.objects.read_bytes(file.blob)[4:]) for file in index.files()]


def spans(cluster):
    found = overview(cluster.repository)["restorable_spans"]["ks.t"]
    return [(span["from"], span["until"]) for span in found]


def between(first, last):
    return day(first).isoformat(), day(last).isoformat()


def test_a_span_is_restorable_from_its_first_backup_and_ends_at_a_gap(new_cluster):
    cluster = new_cluster()
    archive(cluster, [*range(5), *range(6, 10), 11])
    for number in (0, 2, 3, 5.5, 8):  # the first lacks the confidence window before it
        cluster.back_up(at=day(number))
    assert spans(cluster) == [between(2, 5), between(8, 10)]


@pytest.mark.parametrize(
    ("policy", "first_backup", "days_left"),
    [
        ({"keep_at_least": 3}, 4, range(3, 20)),
        ({"keep_at_least": 2}, 10, range(9, 20)),
        ({"keep_at_least": 3, "keep_events": "7d"}, 10, range(9, 20)),
        ({"keep_at_least": 1}, 19, range(18, 20)),
    ],
)
def test_events_go_with_the_backups_that_need_them(new_cluster, policy, first_backup, days_left):
    cluster = new_cluster(policy)
    archive(cluster, range(20))
    for number in (4, 10, 19):
        cluster.back_up(at=day(number))
    cluster.prune()
    assert days_in(cluster) == list(days_left)
    assert spans(cluster) == [between(first_backup, 20)]
    files = Path(cluster.repository.url, "events").rglob("*.*")
    assert sum(path.read_bytes()[:4] == b"day " for path in files if path.is_file()) == len(
        days_left
    )


def test_verification_covers_the_events_after_the_backup(cluster):
    archive(cluster, range(8))
    manifest = cluster.back_up(at=day(4.5))
    assert verify(cluster.repository, manifest, "bytes").event_files == 4
    files = Path(cluster.repository.url, "events/ks.t").glob("*/*")
    next(path for path in files if path.read_bytes() == b"day 5").write_bytes(b"day 9")
    assert verify(cluster.repository, manifest, "size").problems == []
    assert "Events of ks.t" in verify(cluster.repository, manifest, "bytes").problems[0]


def test_a_file_is_never_pruned_and_then_listed(new_cluster):
    """The archiver uploads ahead of one of prune's requests, and commits ahead of a later one."""
    outcomes = set()
    for uploads_at, commits_at in ((i, j) for i in range(7) for j in range(i, 8)):
        cluster, numbers = new_cluster(), count()
        archive(cluster, [0])
        index = EventIndex.read(cluster.repository, "ks.t")

        def step(_, key, index=index, numbers=numbers, when=(uploads_at, commits_at)):
            number = next(numbers) if key.startswith("events") else None
            if number == when[0]:
                index.add(b"day 1", stamp(1), stamp(2), 1)
            if number == when[1]:
                try:
                    index.commit()
                except HeadMovedError:
                    outcomes.add("refused")

        cluster.prune(Watched(cluster.repository.store, step))
        outcomes.add(len(days_in(cluster)))
    assert outcomes == {"refused", 1, 2}


@pytest.mark.parametrize(
    ("checkpoints", "expected"),
    [
        ({"ks.t/0/1": Checkpoint(50, {"0": 9}, whole_from=20)}, [(20, 50)]),
        ({"ks.t/0/1": Checkpoint(50, whole_from=1)}, [(5, 50)]),
        ({"ks.t/0/1": Checkpoint(50, {"0": 10})}, []),
        ({"ks.t/0/1": Checkpoint(50, {"0": 1}, topic_version=2)}, []),
        ({"ks.t2/0/1": Checkpoint(50)}, []),
        ({"ks.t/0/2": Checkpoint(50)}, []),
        ({"ks.t/0/2": Checkpoint(50), "ks.t/1/2": Checkpoint(40, whole_from=30)}, [(30, 40)]),
    ],
)
def test_a_span_needs_every_slice_and_all_its_events(checkpoints, expected):
    head = Head(positions={"ks.t": ArchivePosition(topic_id="x", offsets={0: 10})}, lost_before=5)
    found = covered_spans(Names(), TableName("ks", "t"), checkpoints, head)
    assert [(span.start, span.end) for span in found] == expected


def test_the_files_of_a_lost_head_outlast_the_backups_that_need_them(cluster):
    def files():
        return [path.read_bytes() for path in Path(cluster.repository.url).glob("events/*/*/*")]

    cluster.back_up(at=day(0))
    archive(cluster, [1])
    Path(cluster.repository.url, "events/ks.t/head.json").write_bytes(b"{")
    listed = overview(cluster.repository)
    assert (len(listed["backups"]), "head.json is damaged" in listed["problems"][0]) == (1, True)
    cluster.repository.store.delete("events/ks.t/head.json")
    time.sleep(0.002)
    cluster.prune()
    archive(cluster, [2])
    cluster.prune()
    assert sorted(files()) == [b"day 1", b"day 2"]
    cluster.back_up(at=day(21))
    cluster.prune()
    assert files() == []


def test_both_ends_of_a_span_are_shown_inside_it():
    span = {"from": "2026-03-01T12:00:05.000001+00:00", "until": "2026-03-01T12:00:09.999999+00:00"}
    assert restorable(span, "%M:%S") == "00:06 to 00:09"
    span = {"from": "2026-03-01T12:00:05+00:00", "until": "2026-03-01T12:00:10+00:00"}
    assert restorable(span, "%M:%S") == "00:05 to 00:09"


def test_a_table_needs_a_backup_while_none_leads_into_its_newest_span(cluster):
    def verdict():
        needy = unprotected.needing_backup(cluster.repository, ["ks.t", "ks.unarchived"], 60)
        index = EventIndex.read(cluster.repository, "ks.t")
        return needy, Holdings.read(cluster.repository).protects(index)

    def cover(start, end):
        index = EventIndex.read(cluster.repository, "ks.t")
        index.cover([Span(start=clock.ago(start), end=clock.ago(end))])
        index.commit()

    cover(9000, 8000)
    assert verdict() == ([], False)  # its archive stands still, so no backup would help
    cluster.back_up(at=now() - timedelta(seconds=8500))
    assert verdict() == ([], True)
    cover(100, 10)
    assert verdict() == (["ks.t"], False)
    cluster.back_up()
    assert verdict() == ([], True)


def file_of(cluster, content):
    files = Path(cluster.repository.url, "events/ks.t").glob("*/*")
    return next(path for path in files if path.read_bytes() == content)


@pytest.mark.parametrize(("wrong", "depth"), [(b"day 9", "bytes"), (b"d", "size"), (None, "size")])
def test_a_span_stops_at_a_damaged_file_until_it_is_put_back(new_cluster, wrong, depth):
    cluster = new_cluster({"keep_at_least": 2})
    archive(cluster, range(8))
    first = cluster.back_up(at=day(1.5))
    cluster.back_up(at=day(6.5))
    path = file_of(cluster, b"day 4")
    path.write_bytes(wrong) if wrong else path.unlink()
    assert len(verify(cluster.repository, first, depth).problems) == 1
    cluster.prune()
    assert spans(cluster) == [between(1.5, 4), between(6.5, 8)]
    path.write_bytes(b"day 4")
    assert verify(cluster.repository, first, depth).problems == []
    assert spans(cluster) == [between(1.5, 8)]


def test_damage_is_forgotten_with_its_file(cluster):
    archive(cluster, range(8))
    first = cluster.back_up(at=day(1.5))
    file_of(cluster, b"day 1").write_bytes(b"day 9")
    assert verify(cluster.repository, first, "bytes").problems
    cluster.back_up(at=day(6.5))
    cluster.prune()
    assert damage.known(cluster.repository) == set()


def test_a_damaged_page_of_the_index_ends_the_spans_that_need_it(cluster):
    archive(cluster, range(8))
    first = cluster.back_up(at=day(1.5))
    cluster.back_up(at=day(6.5))
    index = EventIndex.read(cluster.repository, "ks.t")
    Path(cluster.repository.url, index.objects.key(index.head.pages[1].blob)).write_bytes(b"{")
    assert "The index of the events" in verify(cluster.repository, first, "size").problems[0]
    assert spans(cluster) == [between(6.5, 8)]


def test_a_missing_head_is_reported(cluster):
    archive(cluster, [0])
    manifest = cluster.back_up(at=day(0.5))
    cluster.repository.store.delete("events/ks.t/head.json")
    [problem] = verify(cluster.repository, manifest, "size").problems
    assert "events/ks.t/head.json is missing" in problem
    assert "events/ks.t/head.json is missing" in overview(cluster.repository)["problems"][0]


def test_a_damaged_restore_record_is_reported_and_nothing_is_offered_across_it(cluster):
    archive(cluster, range(3))
    manifest = cluster.back_up(at=day(0.5))
    record = record_restore(cluster.repository, manifest.id, day(1))
    Path(cluster.repository.url, f"restores/ks.t/{record.id}.json").write_bytes(b"{")
    record_restore(cluster.repository, manifest.id, day(1), "ks.other")
    [listed] = overview(cluster.repository)["problems"]
    [verified] = verify(cluster.repository, manifest, "size").problems
    for problem in (listed, verified):
        assert f"{record.id}.json is damaged" in problem
        assert "remove" not in problem
    assert spans(cluster) == []
    assert [found.target for found in restores.unfinished(cluster.repository)] == ["ks.other"]


def test_an_unfinished_restore_keeps_its_events(new_cluster):
    cluster = new_cluster({"keep_events": "2d"})
    archive(cluster, range(20))
    old = cluster.back_up(at=day(4))
    cluster.back_up(at=day(16))
    record_restore(cluster.repository, old.id, day(10), reached=day(6))
    cluster.prune()
    assert {3, 4, 5, 6} <= set(days_in(cluster))
    record_restore(cluster.repository, old.id, day(10), resumed_at=day(11), finished_at=day(11))
    cluster.prune()
    assert days_in(cluster) == list(range(15, 20))


def test_a_backup_is_needed_once_a_file_after_the_newest_is_damaged(cluster):
    def needy():
        return unprotected.needing_backup(cluster.repository, ["ks.t"], 86400)

    archive(cluster, range(20))
    manifest = cluster.back_up(at=day(17.5))
    assert needy() == []
    file_of(cluster, b"day 18").write_bytes(b"day 81")
    verify(cluster.repository, manifest, "bytes")
    assert needy() == ["ks.t"]
    cluster.back_up()
    assert needy() == []
