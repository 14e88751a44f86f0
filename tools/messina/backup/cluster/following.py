"""Watching a run that another process leads, from any host."""

from collections.abc import Callable

from messina.backup.cluster import run_log
from messina.backup.cluster.lock import DisplacedError, read_lock
from messina.backup.cluster.run_record import BEAT_SECONDS, LEASE_SECONDS, RunRecord
from messina.backup.repository.repository import Repository
from messina.core.errors import MessinaError
from messina.core.waiting import attempts

_LONGEST_RUN_SECONDS = 7 * 24 * 3600
_NEWS_SECONDS = 60


def follow(repository: Repository, run: RunRecord, tell: Callable[[str], None]) -> RunRecord:
    """Pass its progress on, and return its last record, which says `running` if it died."""
    told = ""
    for _ in attempts(_LONGEST_RUN_SECONDS, BEAT_SECONDS / 3):
        seen = read_lock(repository).record
        if seen is None or seen.id != run.id:
            return run_log.entry(repository, run.id) or run
        run = seen
        if not run.is_live():
            return run
        if run.progress != told:
            tell(told := run.progress)
    raise MessinaError(
        f"The {run} has not ended in a week",
        "Check whether that process is stuck, and end it if so.",
    )


def await_news(repository: Repository, known: str, has_ended: Callable[[], bool]) -> str:
    """The live run's progress, as soon as it is not the known one."""
    for _ in attempts(_NEWS_SECONDS, 0.5):
        if has_ended():
            break
        if (run := read_lock(repository).live) and run.progress not in ("", known):
            return run.progress
    return known


def require_success(run: RunRecord) -> RunRecord:
    if run.state == "running":
        raise MessinaError(f"The {run} stopped without recording a result", "Start that run again.")
    if run.state == "displaced":
        raise DisplacedError(
            f"The {run} gave way to the {run.displaced_by}",
            "`messina recover watch` follows the later run.",
        )
    if run.state == "failed":
        raise MessinaError(f"The {run} failed: {run.error}")
    return run


def join(repository: Repository, purpose: str, tell: Callable[[str], None]) -> RunRecord | None:
    """See a live run of this purpose to its end. None if there is none, or it has died."""
    run = read_lock(repository).live
    if run is None or run.purpose != purpose:
        return None
    tell(
        f"Following the {run}. If that process has died, this command takes over within"
        f" {LEASE_SECONDS:.0f} s"
    )
    run = follow(repository, run, tell)
    return None if run.state == "running" else require_success(run)
