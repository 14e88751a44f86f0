"""A run that gives way is ended by a more urgent one, and does nothing afterwards."""

import queue
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from types import SimpleNamespace

import pytest
from tests.support.repositories import catalog, open_repository

from messina.backup.cluster import heartbeat, run_log
from messina.backup.cluster import lock as locking
from messina.backup.cluster.connection import Cluster
from messina.backup.cluster.leader import Leader
from messina.backup.cluster.lock import BusyError, DisplacedError, Lock, displace, read_lock
from messina.backup.cluster.resuming_lock import ResumingLock
from messina.backup.cluster.worker import Worker
from messina.backup.create.run import failed_backup
from messina.backup.create.schedule import lead_or_join
from messina.backup.repository import drills
from messina.backup.repository.documents import now
from messina.backup.repository.drills import TableDrill
from messina.config.backup import BackupSettings, NodeSettings
from messina.config.settings import Settings
from messina.core.waiting import attempts
from messina.health.evidence.in_repository import Reading
from messina.model.names import TableName
from messina.recovery import drill as drilling
from messina.recovery.table.orders import DiscardStaged

ORDERS = {"a": DiscardStaged()}


class Node:
    def __init__(self):
        self.is_loading, self.may_end = threading.Event(), threading.Event()

    def host_id(self):
        return "a"

    def members(self):
        return {"a": ""}

    def load_and_stream(self):
        self.is_loading.set()
        assert self.may_end.wait(60)


@pytest.fixture(autouse=True)
def _be_quick(monkeypatch):
    monkeypatch.setattr(heartbeat, "BEAT_SECONDS", 0.05)


@pytest.fixture
def repository(tmp_path):
    return open_repository(tmp_path)


@pytest.fixture
def node():
    yield (made := Node())
    made.may_end.set()


@pytest.fixture
def worker(repository, node, tmp_path):
    def make(handler):
        settings = NodeSettings(state_directory=tmp_path / "state")
        backup = BackupSettings(repository="/r", time_limit=60)
        return Worker(settings, node, repository, backup, {DiscardStaged: handler})

    return make


def results(repository):
    runs = run_log.export(repository, read_lock(repository).record)
    return [(run["what"], run["result"]) for run in runs]


def work_until_displaced(lock):
    with pytest.raises(DisplacedError), lock.held():
        any(lock.check() for _ in attempts(60, 0.01))


@pytest.mark.parametrize(
    ("holder", "ended_by"),
    [
        ("prune", {"restore", "backup"}),
        ("drill", {"restore", "backup", "prune"}),
        ("backup", set()),
        ("restore", set()),
    ],
)
def test_who_ends_whom(tmp_path, holder, ended_by):
    patient, ended = ("prune", "drill"), set()
    for other in ("restore", "backup", "prune", "drill"):
        (tmp_path / other).mkdir()
        repository = open_repository(tmp_path / other)
        lock = Lock.take(repository, holder, gives_way=holder in patient)
        displace(repository, read_lock(repository), other, gives_way=other in patient)
        try:
            lock.update()
        except DisplacedError:
            ended.add(other)
    assert ended == ended_by


def test_a_restore_gets_the_lock_and_the_node_from_a_run_that_is_in_a_long_load(
    repository, worker, node
):
    did = []

    def load(context, _):
        context.rest.load_and_stream()
        did.append("the displaced step went on")

    def copy():
        with (lock := Lock.take(repository, "copy", gives_way=True)).held():
            Leader(lock, 60, print, worker(load).serve).ask(ORDERS)

    with ThreadPoolExecutor(1) as pool:
        copying = pool.submit(copy)
        assert node.is_loading.wait(30)
        with (lock := Lock.take(repository, "restore")).held():
            restoring = worker(lambda *_: did.append("restored"))
            Leader(lock, 60, print, restoring.serve).ask(ORDERS).from_all()
    assert isinstance(copying.exception(), DisplacedError)
    assert did == ["restored"]
    assert results(repository) == [("copy", "displaced"), ("restore", "done")]
    assert run_log.export(repository, None)[0]["detail"] == "It gave way to the restore."


def test_one_that_does_not_hear_is_ended_anyway_and_leaves_its_successor_alone(
    repository, monkeypatch
):
    monkeypatch.setattr(locking, "NOTICE_SECONDS", 0.1)
    frozen = Lock.take(repository, "prune", gives_way=True)
    successor = Lock.take(repository, "restore")
    repository.write("reports/later/1-a.json", successor.record)
    with pytest.raises(DisplacedError), frozen.held():
        frozen.update()
    assert read_lock(repository).live == successor.record
    assert len(list(repository.store.entries("reports"))) == 1
    assert results(repository) == [("prune", "displaced"), ("restore", "running")]


def test_a_beat_in_between_does_not_put_off_the_displacement(repository):
    lock, seen = Lock.take(repository, "prune", gives_way=True), read_lock(repository)
    lock.update()
    displace(repository, seen, "restore")
    with pytest.raises(DisplacedError):
        lock.update()


def test_the_freed_lock_is_kept_for_the_run_that_asked(repository):
    lock = Lock.take(repository, "drill", gives_way=True)
    displace(repository, read_lock(repository), "restore")
    work_until_displaced(lock)
    assert not failed_backup((seen := read_lock(repository)).record)
    assert not Lock.try_take(repository, seen, "drill", gives_way=True)
    assert Lock.try_take(repository, seen, "restore")


def test_crons_backup_displaces_too(repository, worker):
    with ThreadPoolExecutor(1) as pool:
        pruning = pool.submit(work_until_displaced, Lock.take(repository, "prune", gives_way=True))
        assert lead_or_join(worker(None), lambda _: None)
    pruning.result()
    assert results(repository) == [("prune", "displaced"), ("backup", "done")]


def test_a_run_that_may_wait_follows_the_one_that_refuses_another(repository, caplog):
    with ThreadPoolExecutor(1) as pool:
        with Lock.take(repository, "backup").held():
            waiting = pool.submit(Lock.take, repository, "prune", gives_way=True, wait=60)
            with pytest.raises(BusyError):
                Lock.take(repository, "copy", gives_way=True, wait=0.3)
        assert waiting.result().record.purpose == "prune"
    assert "Waiting for the backup" in caplog.text


def test_a_drill_takes_its_step_up_after_each_backup_until_a_backup_waits(repository, worker):
    begun, gave_way = queue.Queue(), []
    may_end = threading.Event()

    def load(context, _):
        begun.put(read_lock(repository).live.id)
        for _ in attempts(60, 0.01):
            context.stop_if_withdrawn()
            if may_end.is_set():
                return

    def drill():
        with (lock := ResumingLock.for_drill(repository)).held():
            answers = Leader(lock, 60, print, worker(load).serve).ask(ORDERS)
            return answers.from_all(), lock.record.insists

    with ThreadPoolExecutor(1) as pool:
        drilling = pool.submit(drill)
        for _ in range(3):
            begun.get(timeout=30)
            gave_way.append(displace(repository, read_lock(repository), "backup"))
            if gave_way[-1]:
                with Lock.take(repository, "backup").held():
                    pass
        assert read_lock(repository).live.yields_to("restore", gives_way=False)
        may_end.set()
    assert (gave_way, drilling.result()) == ([True, True, False], ({"a": {}}, False))
    paused = [("drill", "displaced"), ("backup", "done")]
    assert results(repository) == [*paused, *paused, ("drill", "done")]


@pytest.mark.parametrize(
    ("between", "goes_on"),
    [
        (["backup", "copy", "prune"], True),
        (["restore"], False),
        (["backup", "restore", "backup"], False),
        (["backup", "drill"], False),
    ],
)
def test_a_drill_trusts_and_drops_its_copy_only_if_no_other_run_may_have_used_it(
    repository, monkeypatch, between, goes_on
):
    monkeypatch.setattr(locking, "NOTICE_SECONDS", 0)
    lock, executed = ResumingLock.for_drill(repository), []
    for purpose in between:
        with Lock.take(repository, purpose, gives_way=purpose in ("copy", "prune", "drill")).held():
            pass
    site = drilling._Fenced(SimpleNamespace(execute=executed.append), lock)
    for _ in range(2):
        with suppress(DisplacedError):
            site.execute("DROP KEYSPACE messina_scratch")
    assert len(executed) == 2 * goes_on


def test_a_drill_locks_table_by_table_and_begins_again_the_one_that_a_restore_cut(
    repository, monkeypatch
):
    names, tried = [TableName("ks", "a"), TableName("ks", "b")], []

    def drill_table(_cluster, _leader, lock, _site, name):
        tried.append(name.table)
        if tried == ["a", "b"]:
            with Lock.take(repository, "restore").held():
                pass
        lock.update()
        return TableDrill(table=str(name), verdict="passed")

    monkeypatch.setattr(locking, "NOTICE_SECONDS", 0)
    monkeypatch.setattr(drilling, "_drill_table", drill_table)
    monkeypatch.setattr(drilling, "read_catalog", lambda _: catalog())
    monkeypatch.setattr(drilling.preparation, "require_every_node", lambda *_: None)
    monkeypatch.setattr(drilling._Drill, "_choose_tables", lambda _: names)
    settings, began = Settings(cluster_name="prod", backup={"repository": "/r"}), now()
    result = drilling._Drill(Cluster(settings, repository, None, None), None, None, print).run()
    assert (tried, [table.table for table in result.tables]) == (list("abb"), ["ks.a", "ks.b"])
    assert drills.latest(repository) == result
    assert {found for _, found in results(repository)} == {"done", "displaced"}
    evidence = Reading(repository, began, now()).entries()
    assert [(entry.kind, entry.result) for entry in evidence] == [("drill", "passed")]


def test_a_drill_lets_the_agents_resume_what_a_dead_backup_paused(repository):
    Lock.take(repository, "backup").update(writes_paused=True, state="failed")
    assert not Lock.try_take(repository, read_lock(repository), "drill", gives_way=True)
