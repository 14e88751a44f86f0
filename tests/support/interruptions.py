"""Killing and freezing a job at its storage requests. A subclass provides `new_cluster`."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

import pytest

from messina.core.errors import MessinaError

_LAZY = {"stream", "entries", "entries_beginning"}
REQUESTS = {"put", "put_if", "get", "folders", "delete", "delete_many", "tidy", *_LAZY}
SECONDS = 120


class Killed(BaseException):
    pass


class Watched:
    """A store that calls `before` ahead of each request, with its method and first key."""

    def __init__(self, store, before):
        self._store, self._before = store, before

    def within(self, folder):
        return Watched(self._store.within(folder), self._before)

    def __getattr__(self, name):
        method = getattr(self._store, name)

        def request(*args, **options):
            key = args[0] if args else ""
            self._before(name, key[0] if name == "delete_many" and key else key or "")
            answer = method(*args, **options)
            return iter(list(answer)) if name in _LAZY else answer

        return request if name in REQUESTS else method


def is_killed(job, store, at, counting=lambda method, key: True):
    """From request number `at` on, none reaches the store, so no clean-up does either."""
    numbers, dead = count(), threading.Event()

    def before(*request):
        if dead.is_set() or (counting(*request) and next(numbers) >= at):
            dead.set()
            raise Killed

    try:
        job(Watched(store, before))
    except Killed:
        return True
    return False


class Frozen:
    """A job in a thread, which stops ahead of its request number `at` on shared keys."""

    def __init__(self, job, store, at):
        self._numbers, self._at = count(), at
        self._stopped, self._go_on = threading.Event(), threading.Event()
        pool = ThreadPoolExecutor(1)
        self._outcome = pool.submit(job, Watched(store, self._before))
        self._outcome.add_done_callback(lambda _: self._stopped.set())
        pool.shutdown(wait=False)
        assert self._stopped.wait(SECONDS)
        self.is_midway = not self._outcome.done()

    def _before(self, _, key):
        is_shared = key.startswith(("objects", "backups", "marks", "announcements"))
        if is_shared and next(self._numbers) >= self._at:
            self._stopped.set()
            assert self._go_on.wait(SECONDS)

    def finish(self):
        """Return its result, or None if it failed loudly."""
        self._go_on.set()
        with suppress(MessinaError):
            return self._outcome.result(SECONDS)


class Interruptions:
    every = 1

    @pytest.fixture
    def scene(self, new_cluster):
        """The next backup wants an object that only the backup that is due for pruning has."""

        def make():
            cluster = new_cluster()
            for sstables in ([b"old"], [b"kept"]):
                cluster.nodes["a"].hold(*sstables)
                cluster.back_up()
            cluster.nodes["a"].hold(b"old", b"new")
            return cluster

        return make

    def assert_a_rerun_mends_it(self, cluster):
        cluster.assert_all_restore()
        cluster.free_the_lock()
        newest = cluster.back_up()
        cluster.prune()
        assert cluster.repository.backup_ids() == [newest.id]
        cluster.assert_all_restore()
        cluster.assert_no_orphans()

    @pytest.mark.parametrize("job", ["back_up", "prune"])
    def test_killed_at_each_request(self, scene, job):
        for at in count(step=self.every):
            cluster = scene()
            if not is_killed(getattr(cluster, job), cluster.repository.store, at):
                break
            self.assert_a_rerun_mends_it(cluster)
        assert at > 20
