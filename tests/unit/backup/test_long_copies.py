"""A copy that is shared out, interrupted, displaced, and spread over many nights."""

import threading
from collections import Counter
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pytest
from tests.support.interruptions import Watched, is_killed
from tests.support.small_cluster import keys

from messina.backup import copy_share, copying, upkeep
from messina.backup.cluster import heartbeat, leader
from messina.backup.cluster.lock import BusyError, Lock, displace, read_lock
from messina.backup.copying import Copier
from messina.backup.repository import claims, pins
from messina.backup.repository.documents import now
from messina.backup.repository.objects import Objects
from messina.backup.repository.repository import Repository
from messina.core.errors import DataError, InconclusiveError
from messina.core.waiting import attempts
from messina.health.doctor import store_checks
from messina.model import clock

HOSTS = "abc"
DAY = 86_400 * 10**6


@pytest.fixture
def scene(new_cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(copy_share, "_BATCH_OBJECTS", 1)
    (far := tmp_path / "far").mkdir()
    cluster = new_cluster({"parallel_transfers": 1}, hosts=HOSTS, copy={"repository": str(far)})
    for host, node in cluster.nodes.items():
        node.hold(*(f"rows {n} of {host}".encode() for n in range(2)))
    cluster.first = cluster.back_up().id
    cluster.copy = Repository.open(cluster.settings, copy=True)
    return cluster


@pytest.fixture
def moved(scene, monkeypatch):
    """How often each content of a Data.db was sent to the copy, and read back from it."""
    counts, put, read = Counter(), Objects.put, Objects.read_through

    def counting(name, call):
        def counted(objects, blob, *args):
            call(objects, blob, *args)
            body = (path := Path(scene.copy.url, objects.key(blob))).exists() and path.read_bytes()
            if body and body.startswith(b"rows"):
                counts[name, body] += 1

        return counted

    monkeypatch.setattr(Objects, "put", counting("sent", put))
    monkeypatch.setattr(Objects, "read_through", counting("read", read))
    return counts


def once_each(moved):
    return len(moved) == 2 * 2 * len(HOSTS) and set(moved.values()) == {1}


def copy_with(scene, store=None, serve=None, **settings):
    copier = Copier(
        scene.repository, scene.settings.backup.model_copy(update=settings), print, serve
    )
    return copier.update_second_copy(replace(scene.copy, store=store or scene.copy.store))


def kill_at(scene, method, at):
    def counting(*request):
        return request[0] == method and request[1].startswith("objects")

    assert is_killed(lambda store: copy_with(scene, store), scene.copy.store, at, counting)


def assert_finished(scene):
    upkeep.prune(scene.settings, dry_run=False)
    scene.assert_all_restore(scene.copy)
    scene.assert_no_orphans(scene.copy)
    assert keys(scene.copy.store, "copying") == pins.holds(scene.repository) == []


@pytest.mark.parametrize(
    ("agents", "expected"),
    [("abc", ["aa", "bb", "cc"]), ("bc", ["bb", "cc", "ba"]), ("", [])],
)
def test_each_node_copies_its_share_and_others_stand_in(
    scene, moved, monkeypatch, agents, expected
):
    monkeypatch.setattr(copying, "_WORTH_SHARING_BYTES", 0)
    monkeypatch.setattr(leader, "SILENCE_SECONDS", 0)
    done, [handler] = [], copy_share.handlers(scene.settings).values()

    def noting(context, order):
        handler(context, order)
        assert context.progress.done == context.progress.total > 0
        done.append(context.host_id + order.share)

    workers = [replace(scene.worker(h), handlers={copy_share.CopyShare: noting}) for h in agents]
    assert copy_with(scene, serve=lambda run: [w.serve(run) for w in workers]) == [scene.first]
    assert done == expected
    assert once_each(moved)
    assert_finished(scene)


@pytest.mark.parametrize(("method", "at"), [("put", 3), ("put", 8), ("stream", 4), ("stream", 13)])
@pytest.mark.parametrize("days", [1, 8])
def test_it_goes_on_where_it_stopped_though_newer_backups_come(
    scene, moved, monkeypatch, method, at, days
):
    """After eight days the claim is renewed, by a new attempt."""
    kill_at(scene, method, at)
    later = clock.now
    monkeypatch.setattr(clock, "now", lambda: later() + days * DAY)
    for node in scene.nodes.values():
        node.hold(b"compacted")
    newest = scene.back_up().id
    upkeep.prune(scene.settings, dry_run=False)
    assert copy_with(scene) == [scene.first, newest]
    assert once_each(moved)
    scene.assert_all_restore(scene.copy)
    assert_finished(scene)
    assert scene.repository.backup_ids() == [newest]


def test_a_copy_that_is_given_up_stops_holding_its_backup(scene, monkeypatch):
    kill_at(scene, "put", 3)
    newest, later = scene.back_up().id, clock.now
    monkeypatch.setattr(clock, "now", lambda: later() + 15 * DAY)
    upkeep.prune(scene.settings, dry_run=False)
    assert copy_with(scene) == [newest]
    assert_finished(scene)


def test_a_copy_that_prune_has_fenced_off_begins_again(scene):
    kill_at(scene, "stream", 4)
    begun = scene.copy.read(copy_share.UnfinishedCopy, copy_share.unfinished_key(scene.first))
    assert claims.fence_off(scene.copy, begun.attempt)
    assert copy_with(scene) == [scene.first]
    assert_finished(scene)


def test_a_damaged_original_is_not_tried_night_after_night(scene):
    [path] = [
        p for p in Path(scene.repository.url).glob("objects/*/*") if b"1 of b" in p.read_bytes()
    ]
    path.write_bytes(b"rows 1 of ?")
    with pytest.raises(DataError, match="does not match its hash"):
        copy_with(scene)
    newest = scene.back_up().id
    assert copy_with(scene) == [newest]
    scene.assert_all_restore(scene.copy)
    assert pins.holds(scene.repository) == []


def test_it_gives_way_to_a_restore_and_goes_on_afterwards(scene, moved, monkeypatch):
    monkeypatch.setattr(Lock, "check", Lock.update)  # so that it need not wait for a beat

    def restore():
        with Lock.take(scene.repository, "restore").held():
            seen.append(scene.copy.backup_ids())

    def interrupt(method, key):
        if method == "stream" and not restoring.ident:
            restoring.start()
            assert any(read_lock(scene.repository).record.displaced_by for _ in attempts(30, 0.01))

    seen, restoring = [], threading.Thread(target=restore)
    assert copy_with(scene, Watched(scene.copy.store, interrupt)) == [scene.first]
    restoring.join()
    assert seen == [[]]
    assert once_each(moved)
    assert_finished(scene)


def test_one_that_runs_out_of_time_says_so_and_frees_the_lock(scene, monkeypatch):
    def slow(method, _):
        if method == "stream":
            copier._began -= scene.settings.backup.time_limit

    copier = Copier(scene.repository, scene.settings.backup, print)
    with pytest.raises(InconclusiveError, match="still behind"):
        copier.update_second_copy(replace(scene.copy, store=Watched(scene.copy.store, slow)))
    upkeep.prune(scene.settings, dry_run=False)
    assert copy_with(scene) == [scene.first]


def test_with_nothing_to_copy_it_takes_no_lock(scene):
    copy_with(scene)
    with Lock.take(scene.repository, "restore").held():
        assert copy_with(scene) == []


def test_only_crons_prune_waits_for_the_lock(scene, monkeypatch):
    monkeypatch.setattr(heartbeat, "BEAT_SECONDS", 0.02)
    with Lock.take(scene.repository, "restore").held(), pytest.raises(BusyError):
        upkeep.prune(scene.settings, dry_run=False)
    waiting, take, done = threading.Event(), Lock.take, []

    def noting(*args, **options):
        if options.get("wait"):
            waiting.set()
        return take(*args, **options)

    pruning = threading.Thread(
        target=lambda: done.extend(upkeep.prune(scene.settings, dry_run=False, waits=True))
    )
    with Lock.take(scene.repository, copying.PURPOSE, gives_way=True).held():
        monkeypatch.setattr(Lock, "take", noting)
        pruning.start()
        assert waiting.wait(30)
    pruning.join()
    assert len(done) == 2


def test_a_prune_that_is_displaced_has_not_failed(scene, monkeypatch, caplog):
    def displaced(repository, _, require_lock):
        if require_lock:
            displace(repository, read_lock(repository), "restore")
            require_lock()

    monkeypatch.setattr(upkeep, "prune_repository", displaced)
    upkeep.prune(scene.settings, dry_run=False)
    assert "gave way to the restore" in caplog.text


def test_doctor_fails_a_copy_that_stays_behind(scene, monkeypatch):
    def problems():
        return [found.problem for found in store_checks.check(scene.settings) if not found.ok]

    assert problems() == []
    monkeypatch.setattr(store_checks, "now", lambda: now() + timedelta(days=3))
    assert problems() == ["The second copy is 3 days behind"]
    copy_with(scene)
    assert problems() == []


def test_a_copy_does_not_rely_on_an_object_that_it_has_lost(scene):
    copy_with(scene)
    [path] = [p for p in Path(scene.copy.url).glob("objects/*/*") if b"1 of b" in p.read_bytes()]
    path.unlink()
    newest = scene.back_up().id
    with pytest.raises(DataError, match=r"The copy is wrong: .* is missing"):
        copy_with(scene)
    assert copy_with(scene) == [newest]
    assert scene.restore(newest, scene.copy) == scene.held[newest]
