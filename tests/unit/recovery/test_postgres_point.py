"""In these archives, segment N of a timeline has one commit, at a given second."""

from datetime import datetime, timezone

import pytest

from messina.clients.postgres.pgbackrest import Backup, Listing
from messina.clients.postgres.wal_archive import Commit, Segment, WalArchive
from messina.core.errors import DataError, MessinaError
from messina.recovery.postgres_point import backups_before, find

SIZE = 0x1000000


def at(seconds):
    return seconds and datetime.fromtimestamp(seconds, timezone.utc)


def backup(label, ended, segment, timeline=1):
    """`bad` ones are damaged, and `old` ones a former server's."""
    archive, lsn = "15-1" if "old" in label else "15-2", segment * SIZE
    return Backup(label, 1, ended, 1, archive, timeline, lsn + 40, lsn + 256, SIZE, "bad" in label)


class Archive(WalArchive):
    def __init__(self, commits, forks=None):
        """`commits` is {timeline: {segment: second}}, `forks` {timeline: (second, starts)}."""
        super().__init__(backup("any", 0, 0))
        self.commits, self.forks = commits, forks or {}

    def timelines(self):
        return {timeline: began for timeline, (began, _) in self.forks.items()}

    def starts(self, timeline):
        return self.forks[timeline][1] if timeline in self.forks else {timeline: 0}

    def segments(self, timeline, _since_lsn):
        return [Segment(timeline, number, "") for number in self.commits.get(timeline, {})]

    def _commits(self, segment):
        second = self.commits[segment.timeline][segment.number]
        if second == "unreadable":
            raise MessinaError("It cannot be read")
        return [Commit(segment.number * SIZE + 0x800, at(second))] if second else []


def point(backups, archive, until):
    return find(backups_before(Listing(backups, "ok"), at(until)), archive, at(until))


@pytest.mark.parametrize(
    ("labels", "until", "chosen", "remark"),
    [
        (["bad", "a", "b"], None, "b", None),
        (["a", "b", "bad"], 25, "b", None),
        (["a", "b", "bad1", "bad2"], None, "b", "The backups after b have damaged pages."),
        (["a", "bad", "b"], 25, "a", "The backups after a have damaged pages."),
        (["old", "bad1", "bad2"], None, "bad2", "Every backup has damaged pages."),
    ],
)
def test_a_restore_starts_from_the_newest_sound_backup(labels, until, chosen, remark):
    backups = [backup(label, 10 * n, n) for n, label in enumerate(labels, 1)]
    found = point(backups, Archive({1: {1: 11, 2: 21, 3: 31, 4: 41}}), until)
    assert found.backup.label == chosen
    assert [said[: len(remark)] for said in found.remarks] == ([remark] if remark else [])


def test_a_time_before_every_backup_is_refused_with_the_earliest():
    with pytest.raises(MessinaError, match="earliest recovery_until is 1970-01-01T00:00:10"):
        point([backup("a", 10, 1)], Archive({}), 9)


def retried(began=50):
    """At 50 it was restored to 25. The backup `left` is of what that undid."""
    commits = {1: {1: 11, 2: 21, 3: 31, 4: 41}, 2: {2: 21, 3: 61, 4: 71}}
    archive = Archive(commits, {2: (began, {1: 0, 2: 2 * SIZE + 0x900})})
    return [backup("first", 10, 1), backup("left", 30, 3)], archive


@pytest.mark.parametrize("began", [50, 5], ids=["right clock", "slow clock"])
@pytest.mark.parametrize(
    ("until", "label", "timeline"),
    [(15, "first", "current"), (35, "left", "current"), (65, "first", "2"), (None, "first", "2")],
)
def test_the_timeline_is_that_of_the_time_asked_for(began, until, label, timeline):
    options = point(*retried(began), until).options
    assert options[1:3] == [f"--set={label}", f"--target-timeline={timeline}"]


def test_a_time_at_which_the_server_was_down_is_refused():
    with pytest.raises(MessinaError, match="ends at 1970-01-01T00:00:41"):
        point(*retried(), 45)


def test_a_timeline_with_no_wal_yet_does_not_bring_back_what_it_undid():
    backups, archive = retried()
    del archive.commits[2]
    assert point(backups, archive, None).target == ["--type=lsn", "--target=0/2000800"]


HOLED = Archive({1: {1: 11, 2: 21, 3: None, 5: 51, 6: 61}})


@pytest.mark.parametrize("until", [None, 22, 55])
def test_a_hole_is_refused_with_the_last_time_before_it(until):
    said = r"segment 000000010000000000000004.*recovery_until=1970-01-01T00:00:21\+00:00 "
    with pytest.raises(DataError, match=said):
        point([backup("a", 10, 1)], HOLED, until)


@pytest.mark.parametrize(
    ("until", "target"),
    [
        (20, ["--type=time", "--target=1970-01-01 00:00:20.000000+00"]),
        (21, ["--type=lsn", "--target=0/2000800"]),
    ],
)
def test_all_before_a_hole_can_be_restored(until, target):
    assert point([backup("a", 10, 1)], HOLED, until).target == target


def test_a_backup_after_a_hole_closes_it():
    found = point([backup("a", 10, 1), backup("b", 50, 5)], HOLED, None)
    assert (found.backup.label, found.time, found.target) == ("b", at(61), [])


def test_a_backup_with_no_commit_after_it_is_restored_as_it_is():
    options = point([backup("a", 30, 3)], HOLED, 30).options
    assert options == ["--repo=1", "--set=a", "--type=immediate", "--target-action=promote"]


def test_a_backup_without_its_own_wal_is_refused():
    with pytest.raises(DataError, match="without the WAL segment 000000010000000000000004"):
        point([backup("a", 40, 4)], HOLED, None)


def test_an_unreadable_last_segment_stops_only_a_restore_to_the_end():
    archive = Archive({1: {1: 11, 2: 21, 3: "unreadable"}})
    assert point([backup("a", 10, 1)], archive, 15).time == at(15)
    with pytest.raises(MessinaError, match="cannot be read"):
        point([backup("a", 10, 1)], archive, None)
