"""The requests of an idle month, and those of one node's backup.

Each loop runs for a while on a virtual clock, and its counts are extrapolated to 30 days. Kafka is
left out: the archiver is given one file for each table in each minute.
"""

import tempfile
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast
from unittest import mock

from benchmarks.fleet.cluster import SETTINGS, Fleet
from benchmarks.fleet.store import CountingStore
from benchmarks.result import Result, at_most
from messina.backup.cluster.lock import Lock, read_lock
from messina.backup.cluster.worker import Worker
from messina.backup.create.summary import WATCH_SECONDS
from messina.backup.events import service
from messina.backup.events.own_heads import OwnHeads
from messina.backup.repository import claims
from messina.backup.repository.documents import new_id
from messina.backup.repository.event_index import PAGE_FILES, EventIndex, Span
from messina.backup.repository.uploader import Uploader
from messina.clients.scylla.rest import Rest
from messina.config.backup import NodeSettings
from messina.config.live import LiveSettings
from messina.config.settings import Settings
from messina.model import clock
from messina.recovery import agent

_MONTH_SECONDS, _YEAR_MINUTES = 30 * 86400, 365 * 24 * 60
_WATCHED_SECONDS = 360
_MOST_MILLIONS = 36
# About as many backups as the default retention keeps.
_LARGE = Fleet(files=100, new_files=10, nights=17, event_files=0)
_SMALL = replace(_LARGE, nodes=3, tables=10)
_NIGHT = Fleet(files=2000, new_files=200, event_files=0)


@dataclass
class _Members:
    """All that an idle agent asks of its node."""

    hosts: list[str]

    def members(self) -> dict[str, str]:
        return dict.fromkeys(self.hosts, "")


class _Month:
    def __init__(self, fleet: Fleet, directory: Path) -> None:
        self.figures: dict[str, float] = defaultdict(float)
        self._fleet, self._directory = fleet, directory
        self._store = CountingStore.open(directory / "store")
        self._repository = fleet.fill(self._store)
        for table in fleet.table_names:
            _give_a_year(EventIndex.read(self._repository, table))
        with Lock.take(self._repository, "backup").held():
            pass

    def count(self) -> dict[str, float]:
        workers = list(map(self._worker, self._fleet.hosts))
        self._repeat("agents", [agent.Runs(worker).serve for worker in workers])
        tables = [{"name": name} for name in self._fleet.table_names]
        settings = Settings.model_validate({"cluster_name": "fleet", "tables": tables})
        readers = (agent.Backups(LiveSettings(settings), worker).read for worker in workers)
        self._repeat("metrics", [_every(WATCH_SECONDS, read) for read in readers])

        heads, pause = OwnHeads(), service.idle_pause(self._fleet.tables)

        def archive() -> None:
            for table in self._fleet.table_names:
                heads.advance(self._repository, table, _add_a_minute)

        archive()  # only its first round reads the heads
        turns = _every(SETTINGS.event_interval, archive), _every(pause, self._look)
        self._repeat("archiver", list(turns))
        return self.figures

    def _look(self) -> None:
        read_lock(self._repository)

    def _worker(self, host: str) -> Worker:
        home = self._directory / host
        node = NodeSettings(state_directory=home, metrics_file=home / "metrics")
        return Worker(
            node, cast("Rest", _Members(self._fleet.hosts)), self._repository, SETTINGS, {}
        )

    def _repeat(self, name: str, turns: list[Callable[[], float]]) -> None:
        requests, traffic = self._store.requests, self._store.traffic
        requests.clear()
        traffic.clear()
        began, due = clock.now(), [0.0] * len(turns)

        def now() -> int:
            return began + int(min(due) * clock.SECOND)

        with mock.patch.object(clock, "now", now):
            while (at := min(due)) < _WATCHED_SECONDS:
                number = due.index(at)
                due[number] += turns[number]()
        months = _WATCHED_SECONDS / _MONTH_SECONDS
        self.figures[f"{name}_millions"] = requests.total() / months / 1e6
        for kind, count in requests.items():
            self.figures[f"{kind.lower()}_millions"] += count / months / 1e6
        for kind in ("GET", "PUT"):
            self.figures[f"{kind.lower()}_gigabytes"] += traffic[kind] / months / 1e9


def _every(seconds: float, work: Callable[[], None]) -> Callable[[], float]:
    def turn() -> float:
        work()
        return seconds

    return turn


def _add_a_minute(index: EventIndex) -> bool:
    at = clock.now()
    index.add(b"events", at, at, 1)
    index.cover([Span(start=0, end=at)])
    index.commit()
    return True


def _give_a_year(index: EventIndex) -> None:
    """A head as large as a year makes it, halfway to its next page. Nothing idle reads a page."""
    _add_a_minute(index)
    (listed,) = index.head.files
    index.change(
        pages=(listed,) * (_YEAR_MINUTES // PAGE_FILES), files=(listed,) * (PAGE_FILES // 2)
    )
    index.commit()


def idle_month(fleet: Fleet, name: str, target: float | None) -> Result:
    with tempfile.TemporaryDirectory() as directory:
        figures = _Month(fleet, Path(directory)).count()
    total = sum(figures[f"{loop}_millions"] for loop in ("agents", "metrics", "archiver"))
    return at_most(name, target, total, **{f"extrapolated_{k}": v for k, v in figures.items()})


def _upload_requests(fleet: Fleet) -> dict[str, int]:
    """Of one node's files."""
    with tempfile.TemporaryDirectory() as directory:
        repository = fleet.fill(store := CountingStore.open(Path(directory, "store")))
        host, attempt = fleet.hosts[0], claims.begin(repository, new_id(), 3600)
        sources = fleet.sources(repository.objects, host, fleet.nights)
        Uploader(repository, attempt, host).store(sources)
    return dict(store.requests)


def node_backup() -> Result:
    """The requests for each new file, in a repository of either size. Nothing is extrapolated."""
    cases = {
        "large": _NIGHT,
        "small": replace(_NIGHT, nodes=3),
        "unchanged": replace(_NIGHT, new_files=0),
    }
    counts = {name: _upload_requests(fleet) for name, fleet in cases.items()}
    raw = {f"{name}_{kind.lower()}": n for name in cases for kind, n in counts[name].items()}
    most = max(sum(found.values()) for found in counts.values()) / _NIGHT.new_files
    # One request asks whether a new file is stored already, and one sends it.
    return at_most("fleet_requests_backup", 2.25, most, new_files=_NIGHT.new_files, **raw)


def run() -> list[Result]:
    return [
        idle_month(_LARGE, "fleet_requests", _MOST_MILLIONS),
        idle_month(_SMALL, "fleet_requests_tenth", None),
        node_backup(),
    ]
