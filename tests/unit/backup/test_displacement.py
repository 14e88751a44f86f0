"""A run that gives way is ended by a more urgent one, and does nothing afterwards."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from tests.support.repositories import open_repository

from messina.backup.cluster import heartbeat, run_log
from messina.backup.cluster import lock as locking
from messina.backup.cluster.leader import Leader
from messina.backup.cluster.lock import BusyError, DisplacedError, Lock, displace, read_lock
from messina.backup.cluster.worker import Worker
from messina.backup.create.run import failed_backup
from messina.backup.create.schedule import lead_or_join
from messina.config.backup import BackupSettings, NodeSettings
from messina.core.waiting import attempts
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
