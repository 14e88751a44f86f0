"""The lock, the steps and the schedule, with threads for nodes."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import pairwise
from types import SimpleNamespace

import pytest
from tests.support.repositories import open_repository

from messina.backup.cluster import heartbeat, leader, meter, pace
from messina.backup.cluster.connection import Cluster
from messina.backup.cluster.following import await_news
from messina.backup.cluster.leader import Leader
from messina.backup.cluster.lock import Lock, LockLostError, read_lock
from messina.backup.cluster.orders import Health, Order
from messina.backup.cluster.run_record import RUN_KEY, RunStep, StepReport, report_key
from messina.backup.cluster.worker import Worker
from messina.backup.create.pausing import resume_paused, tablets_held
from messina.backup.create.schedule import lead_or_join
from messina.backup.create.share import HANDLERS
from messina.backup.repository.documents import now
from messina.config.backup import BackupSettings, NodeSettings
from messina.config.settings import Settings
from messina.core.errors import DataError, MessinaError
from messina.recovery.table.orders import DiscardStaged

ORDER = DiscardStaged()
WITH_TABLETS = {"a": Health(scylla_version="", members={}, down=(), tablet_keyspaces=("ks",))}


@dataclass
class Node:
    """The little of a node's REST API that coordination uses."""

    name: str
    balancing: list = field(default_factory=list)

    def host_id(self):
        return self.name

    def members(self):
        return dict.fromkeys("abc", "")

    def set_balancing(self, *, enabled):
        self.balancing.append(enabled)


@pytest.fixture(autouse=True)
def _beat_quickly(monkeypatch):
    monkeypatch.setattr(heartbeat, "BEAT_SECONDS", 0.05)


@pytest.fixture
def repository(tmp_path):
    return open_repository(tmp_path)


@pytest.fixture
def worker(repository, tmp_path):
    def make(name, handler=None):
        node = NodeSettings(state_directory=tmp_path / name)
        return Worker(
            node,
            Node(name),
            repository,
            BackupSettings(repository="/r", time_limit=60),
            {**HANDLERS, DiscardStaged: handler},
        )

    return make


@contextmanager
def leading(repository, *workers):
    lock = Lock.take(repository, "backup")
    with lock.held():
        yield Leader(lock, 60, print, lambda run: [worker.serve(run) for worker in workers])


def expire(lock):
    expired = lock.record.model_copy(update={"deadline": now()})
    lock.repository.write(RUN_KEY, expired)


def test_a_live_holder_is_named_in_the_refusal(repository):
    with leading(repository), pytest.raises(MessinaError, match=rf"backup by .*pid {os.getpid()}"):
        Lock.take(repository, "restore")
    assert Lock.take(repository, "restore").record.purpose == "restore"


def test_a_holder_that_died_on_this_machine_is_replaced_before_its_deadline(repository, tmp_path):
    script = (
        "from tests.support.repositories import open_repository as at; import sys\n"
        "from messina.backup.cluster.lock import Lock; Lock.take(at(sys.argv[1]), 'backup')"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)
    seen = read_lock(repository)
    assert seen.record.state == "running"
    assert Lock.try_take(repository, seen, "restore").record.started_at < seen.record.deadline


def test_a_frozen_holder_cannot_go_on_after_a_takeover(repository):
    frozen = Lock.take(repository, "backup")
    expire(frozen)
    successor = Lock.take(repository, "restore")
    with pytest.raises(LockLostError):
        frozen.update()
    assert read_lock(repository).live == successor.record


def test_each_node_answers_or_is_named_as_failed(repository, worker, monkeypatch):
    def corrupt(*_):
        raise DataError("bad file", "Scrub it.")

    monkeypatch.setattr(leader, "SILENCE_SECONDS", 0.3)
    with leading(repository, worker("a", lambda *_: None), worker("b", corrupt)) as lead:
        answers = lead.ask(dict.fromkeys("abc", ORDER))
    assert list(answers.results) == ["a"]
    with pytest.raises(DataError, match="Node b: bad file; Node c has not answered"):
        answers.from_all()
    assert list(repository.store.entries("reports")) == []


def test_a_step_is_taken_up_after_a_crash_and_not_repeated_once_done(repository, worker):
    calls = []
    lock = Lock.take(repository, "backup")
    lock.update(step=RunStep(number=1, action="DiscardStaged", orders={"a": {}}))
    repository.write(report_key(lock.record.id, lock.record.step, "a"), StepReport(state="working"))
    for _ in range(2):
        worker("a", lambda *_: calls.append(1)).serve(lock.record)
    assert calls == [1]


def test_a_node_stops_when_its_run_has_been_replaced(repository, worker):
    lock = Lock.take(repository, "backup")
    lock.update(step=RunStep(number=1, action="DiscardStaged", orders={"a": {}}))
    stopped = []

    def work(place, _):
        expire(lock)
        Lock.take(repository, "restore")
        stopped.append(place.withdrawn.wait(30))

    worker("a", work).serve(lock.record)
    assert stopped == [True]


def test_balancing_is_resumed_when_the_snapshot_fails(repository, worker):
    node = worker("a")
    with (
        pytest.raises(MessinaError, match="disk full"),
        leading(repository, node) as lead,
        tablets_held(lead, WITH_TABLETS),
    ):
        raise MessinaError("disk full")
    assert node.rest.balancing == [False, True]
    ended = read_lock(repository).record
    assert (ended.state, ended.balancing_paused) == ("failed", False)


def test_any_node_resumes_balancing_once_the_leader_is_dead(repository, worker):
    node, lock = worker("b"), Lock.take(repository, "backup")
    lock.update(balancing_paused=True)
    resume_paused(node, read_lock(repository))
    assert node.rest.balancing == []
    expire(lock)
    with leading(repository):
        pass  # an unrelated run in between must not lose the debt
    for _ in range(2):
        resume_paused(node, read_lock(repository))
    assert node.rest.balancing == [True]


def test_nodes_that_start_together_share_one_backup(repository, worker):
    shares, leads = [], []

    def cron(name):
        node = worker(name, lambda *_: shares.append(name))

        def lead(lock):
            leads.append(name)
            Leader(lock, 60, print, node.serve).ask(dict.fromkeys("abc", ORDER)).from_all()

        lead_or_join(node, lead)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(cron, "abc"))
    assert (len(leads), sorted(shares)) == (1, ["a", "b", "c"])


def test_a_late_starter_takes_no_backup_but_the_next_firing_does(repository, worker):
    leads = []
    for name in "abba":
        lead_or_join(worker(name), lambda _, name=name: leads.append(name))
        with leading(repository):
            pass  # such as the prune that follows
    assert leads == ["a", "b"]


def test_a_firing_does_nothing_while_the_last_is_at_work(worker):
    def lead(_):
        assert lead_or_join(worker("a"), pytest.fail) is False

    assert lead_or_join(worker("a"), lead) is True


def test_a_node_that_joined_a_failed_backup_fails_too(worker):
    begun = threading.Event()

    def lead(lock):
        begun.set()
        Leader(lock, 60, print).ask({"b": ORDER}).from_all()
        raise MessinaError("bucket is full")

    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(lead_or_join, worker("a"), lead)
        assert begun.wait(30)
        with pytest.raises(MessinaError, match="bucket is full"):
            lead_or_join(worker("b", lambda *_: None), lead)
    assert "bucket is full" in str(first.exception())


class Recite(Order):
    text: str


def test_long_orders_reach_their_nodes_and_stay_out_of_the_lock(repository, worker):
    heard = {}

    def recite(context, order):
        heard[context.host_id] = order.text, len(repository.store.get(RUN_KEY).body) < 2000

    workers = [replace(worker(name), handlers={Recite: recite}) for name in "ab"]
    with leading(repository, *workers) as lead:
        lead.ask({name: Recite(text=name * 10_000) for name in "ab"}).from_all()
    assert heard == {name: (name * 10_000, True) for name in "ab"}
    assert list(repository.store.entries("reports")) == []


def test_progress_reaches_the_command_and_a_follower_while_the_leader_does_its_own_share(
    repository, worker, monkeypatch
):
    told, followed = [], []

    def upload(context, _):
        context.progress.expect(4000)
        context.progress.advance(1000)
        followed.append(await_news(repository, "Uploading", lambda: False))

    monkeypatch.setattr(meter, "_SHORTEST_GAP_SECONDS", 0)
    settings = Settings(cluster_name="prod", backup={"repository": "/r"})
    cluster = Cluster(settings, repository, None, worker("a", upload))
    with cluster.leading("backup", told.append) as lead:
        lead.tell("Uploading")
        lead.ask({"a": ORDER}).from_all()
    assert told[1].startswith("  1.0 kB of 4.0 kB (25%), about ")
    assert followed[0].startswith("Uploading: 1.0 kB of 4.0 kB (25%), about ")


def test_the_time_left_is_the_slowest_nodes_and_a_long_step_floods_no_log(monkeypatch):
    clock, lines = SimpleNamespace(monotonic=lambda: second), {}
    monkeypatch.setattr(meter, "time", clock)
    second, size = 0, 36 * 10**9
    summing = meter.Meter()
    for second in range(36_000):  # one node takes ten hours, and the other five
        done = (min(second * rate, size) for rate in (10**6, 2 * 10**6))
        reports = [StepReport(state="working", bytes_done=n, bytes_in_all=size) for n in done]
        if line := summing.news(reports):
            lines[second] = line
    assert lines[5] == "15.0 MB of 72.0 GB (0%), about 10 h 0 min left"
    assert max(later - at for at, later in pairwise(lines)) == 300
    assert len(lines) < 200


@pytest.mark.parametrize(("nodes", "most_a_second"), [(1, 10), (30, 0.4)])
def test_a_short_wait_ends_at_once_and_a_long_one_polls_seldom(monkeypatch, nodes, most_a_second):
    at = [0.0]
    clock = SimpleNamespace(monotonic=lambda: at[-1], sleep=lambda s: at.append(at[-1] + s))
    monkeypatch.setattr(pace, "time", clock)
    polls = len(list(pace.polls(3600, nodes)))
    assert all(later - t <= max(0.011, t / 19) for t, later in pairwise(at))
    assert polls <= 3600 * most_a_second + 100
