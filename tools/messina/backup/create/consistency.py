"""The three ways to bound the instant of a cluster's snapshots."""

import json
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timezone
from typing import Any, TypeVar

from cassandra import ConsistencyLevel
from cassandra.query import SimpleStatement

from messina.backup.cluster.lock import Lock
from messina.backup.create import pause_keeper
from messina.backup.repository.documents import now
from messina.backup.repository.manifest import Instant, Marker
from messina.clients.scylla import source_clock
from messina.clients.scylla.cql import Cql
from messina.config.backup import BackupSettings
from messina.core.errors import MessinaError, UnavailableError

_T = TypeVar("_T")
_MARKER_SECONDS = _CLOCK_SECONDS = 10


def bounded(
    settings: BackupSettings, lock: Lock, cql: Cql, snapshot: Callable[[], _T]
) -> tuple[Instant, _T]:
    """If the mode cannot be had, the snapshot is still taken, and says so in its shortfall."""
    if settings.consistency == "markers":
        return _between_markers(settings, cql, snapshot)
    if settings.consistency == "paused":
        return _with_writes_paused(settings, lock, snapshot)
    return _timed(snapshot)


def resume_writes(settings: BackupSettings) -> None:
    """For a run whose whole host died during the pause."""
    try:
        pause_keeper.run_command(settings.resume_command or "false", pause_keeper.RESUME_SECONDS)
    except pause_keeper.CommandError as error:
        raise _unresumed(f"backup.resume_command {error}") from None


def _timed(snapshot: Callable[[], _T]) -> tuple[Instant, _T]:
    started_at, taken = now(), snapshot()
    return Instant(started_at=started_at, snapshot_ended_at=now()), taken


def _between_markers(
    settings: BackupSettings, cql: Cql, snapshot: Callable[[], _T]
) -> tuple[Instant, _T]:
    problems = []

    def value() -> str | None:
        try:
            command = settings.marker_command
            return pause_keeper.run_command(command, _MARKER_SECONDS) if command else None
        except pause_keeper.CommandError as error:
            problems.append(f"backup.marker_command {error}")
            return None

    before = Marker(value=value(), at=min(_clocks(cql)))
    taken = snapshot()
    after = Marker(at=max(_clocks(cql)), value=value())
    instant = Instant(started_at=before.at, snapshot_ended_at=after.at)
    outcome = {"consistency": "markers", "markers": (before, after)}
    return instant.model_copy(update={"shortfall": problems[0]} if problems else outcome), taken


def _clocks(cql: Cql) -> list[datetime]:
    """Ours and each live node's, any of which may stamp a write."""
    times = [now()]
    query = SimpleStatement(source_clock.QUERY, consistency_level=ConsistencyLevel.ONE)
    for host in cql.cluster.metadata.all_hosts():
        with suppress(UnavailableError):
            [(milliseconds,)] = cql.execute(query, timeout=_CLOCK_SECONDS, host=host)
            times.append(datetime.fromtimestamp(milliseconds / 1000, timezone.utc))
    return [*times, now()]


def _with_writes_paused(
    settings: BackupSettings, lock: Lock, snapshot: Callable[[], _T]
) -> tuple[Instant, _T]:
    orders = {
        "pause": settings.pause_command,
        "resume": settings.resume_command,
        "limit": settings.pause_limit,
    }
    lock.update(writes_paused=True)
    with subprocess.Popen(
        [sys.executable, "-I", pause_keeper.__file__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as keeper:
        assert keeper.stdin

        def answer(if_none: Any) -> Any:
            """The keeper gives each of its own waits a deadline."""
            assert keeper.stdout
            return json.loads(keeper.stdout.readline() or json.dumps(if_none))

        gone = "The process that pauses writes was killed"
        try:
            print(json.dumps(orders), file=keeper.stdin, flush=True)
            unpaused = answer(gone)
            instant, taken = _timed(snapshot)
        finally:
            keeper.stdin.close()
            while not isinstance(ending := answer({"unresumed": gone}), dict):
                pass  # its answer to the pause, if we were interrupted before that
            if ending["unresumed"]:
                # Ending the run frees the lock, and then the agents go on trying.
                raise _unresumed(ending["unresumed"])
            lock.update(writes_paused=False)
    shortfall = unpaused or ending["late"]
    outcome = {"shortfall": shortfall} if shortfall else {"consistency": "paused"}
    return instant.model_copy(update=outcome), taken


def _unresumed(cause: str) -> MessinaError:
    return MessinaError(
        f"WRITES MAY STILL BE PAUSED. {cause}",
        "Resume the writes by hand now: run the command in backup.resume_command.",
    )
