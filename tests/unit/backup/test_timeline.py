"""Routes, held to a model in which a table is the set of the writes that it holds."""

import random

import pytest

from messina.backup.repository.event_index import Head, Span
from messina.backup.repository.manifest import Instant
from messina.backup.repository.restores import PutBack, RestoreRecord
from messina.backup.timeline import after_backup, after_truncations, lineage, route
from messina.model.clock import as_datetime

WHOLE = Head(spans=[Span(start=0, end=10**6)], confidence_window=25)


def backup(started, ended=None):
    return Instant(started_at=as_datetime(started), snapshot_ended_at=as_datetime(ended or started))


def restore(reached, started, resumed=None, finished=None, source="ks.t"):
    return RestoreRecord(
        id=str(started),
        backup="",
        source=source,
        target="ks.t",
        reached=as_datetime(reached),
        started_at=as_datetime(started),
        resumed_at=resumed and as_datetime(resumed),
        finished_at=finished and as_datetime(finished),
        put_back=PutBack(tombstone_gc={}),
    )


def follow(instant, moment, restores=(), head=WHOLE):
    stretches = after_backup(instant, lineage(restores, moment))
    return stretches and route(instant, stretches, head)


@pytest.mark.parametrize("seed", range(50))
def test_any_backup_that_is_offered_leads_to_the_table_as_it_was(seed):
    rng, table, was, writes, backups, restores = random.Random(seed), set(), {}, [], [], []
    for time in range(10, 600, 10):
        if (draw := rng.random()) < 0.15 or not was:
            backups.append((backup(time), set(table)))
        elif draw < 0.3:
            point = rng.choice(list(was))
            table = set(was[point])
            restores.append(restore(point, time, time + 1, time + 2))
        else:
            writes.append(time)
            table.add(time)
        was[time + 5] = set(table)
    for moment, expected in was.items():
        offered = [(rows, way) for b, rows in backups if (way := follow(b, moment, restores))]
        assert offered
        for rows, way in offered:
            assert rows | {w for w in writes if any(w in s for s in way.stretches)} == expected
            assert (way.reached, way.is_whole) == (moment, True)


@pytest.mark.parametrize(
    ("spans", "reached"),
    [
        ([(75, 301)], 300),
        ([(75, 300)], 299),
        ([(0, 200), (210, 999)], 199),
        ([(76, 999)], 100),  # a write could have landed after the snapshot, with an earlier stamp
        ([(0, 105)], 100),  # the snapshot may hold later writes than the archive
        ([], 100),
    ],
)
def test_a_route_ends_where_the_archive_does(spans, reached):
    head = Head(spans=[Span(start=a, end=b) for a, b in spans], confidence_window=25)
    way = follow(backup(100, 110), 300, head=head)
    assert (way.reached, way.is_whole) == (reached, reached == 300)


@pytest.mark.parametrize(
    ("again", "lost", "reached"), [(225, 0, 300), (231, 0, 150), (225, 224, 150)]
)
def test_a_restore_bridges_only_its_own_break_in_the_archive(again, lost, reached):
    spans = [Span(start=0, end=205), Span(start=again, end=999)]
    head = Head(spans=spans, confidence_window=25, lost_before=lost)
    assert follow(backup(100), 300, [restore(150, 200, 220, 230)], head).reached == reached


def test_an_interrupted_restore_leaves_the_table_as_it_found_it():
    assert follow(backup(100), 300, [restore(150, 200)]).reached == 200


def test_after_a_restore_from_another_table_only_newer_backups_serve():
    restores = [restore(150, 200, 220, 230, source="ks.other")]
    assert follow(backup(100), 300, restores) is None
    assert follow(backup(240), 300, restores).reached == 300


def test_a_restore_without_replay_needs_no_events_from_before_it():
    head = Head(spans=[Span(start=225, end=999)], confidence_window=25)
    way = follow(backup(100, 110), 300, [restore(100, 200, 220, 230)], head)
    assert [(s.first, s.last) for s in way.stretches] == [(220, 300)]


def event(stamp, captured, arrived_at=None):
    return {"commit_timestamp": stamp, "captured_at": captured // 1000, "arrived_at": arrived_at}


def test_a_write_counts_by_when_it_landed_and_a_backup_may_lack_any_that_was_found_after_it():
    [stretch] = follow(backup(100_000), 200_000).stretches
    wanted = [
        event(5, 160_000, 150_000),
        event(90_000, 300_000, 90_000),
        event(200_900, 0, 199_000),
    ]
    others = [event(90_000, 95_000), event(150_000, 300_000, 250_000)]
    assert [stretch.has(found) for found in wanted + others] == [True] * 3 + [False] * 2


@pytest.mark.parametrize(
    ("at", "repeats", "earliest", "emptied_at"),
    [(150, True, 151, 150), (150, False, 0, None), (50, False, 51, None), (250, True, 0, None)],
)
def test_a_truncation_is_repeated_only_on_request(at, repeats, earliest, emptied_at):
    found = after_truncations(backup(100), follow(backup(100), 200), [at], repeats=repeats)
    assert (found.stretches[0].earliest, found.emptied_at) == (earliest, emptied_at)


def test_a_truncation_is_undone_only_after_the_restore_that_undid_it():
    undoing = restore(60, 70, 71, 72).model_copy(update={"undone_truncations": (50,)})
    back_again = restore(55, 80, 81, 82)

    def undone(moment, *restores):
        return [at for stretch in lineage(restores, moment) for at in stretch.undone]

    assert (undone(55, undoing), undone(75, undoing)) == ([], [50])
    assert undone(90, undoing, back_again) == []
