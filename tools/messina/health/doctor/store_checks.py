"""Whether the stores are safe for a repository, and whether its copies keep up with it."""

import time
from collections.abc import Callable, Iterator
from datetime import timedelta
from functools import partial

from messina.backup.repository.documents import now
from messina.backup.repository.manifest import Manifest
from messina.backup.repository.repository import Repository
from messina.clients.s3.client import DeniedError
from messina.clients.s3.conditions import require_conditional_writes
from messina.config.settings import Settings, need
from messina.core.errors import MessinaError
from messina.health.doctor.check import Check, judge, of_error, span
from messina.health.readings.poller import Poller

_PATIENCE_SECONDS = 20
_CONDITIONS = "conditional writes"
_BACKUPS, _COPY = "Backups", "Second copy"
_TIME_TO_COPY = timedelta(days=2)
_CATCH_UP = "Read `messina backup log`, and run `messina backup copy`."


def check(settings: Settings) -> list[Check]:
    """Another check says so if the repository itself does not answer."""
    looks: dict[str, Callable[[], Iterator[Check]]] = {}
    if settings.backup:
        looks[_BACKUPS] = partial(_of_repository, settings)
    if settings.backup_copy:
        looks[_COPY] = partial(_of_second_copy, settings)
    asked = {name: Poller(name, partial(_collect, look)) for name, look in looks.items()}
    for source in asked.values():
        source.ask()
    checks, deadline = [], time.monotonic() + _PATIENCE_SECONDS
    for name, source in asked.items():
        if not isinstance(found := source.answer(deadline), MessinaError):
            checks += found
        elif name == _COPY:
            checks.append(of_error("answers", name, found))
    return checks


def _collect(look: Callable[[], Iterator[Check]]) -> list[Check]:
    return list(look())


def _of_repository(settings: Settings) -> Iterator[Check]:
    repository = Repository.open(settings)
    yield from _of_conditions(_BACKUPS, repository)
    if need(settings.backup, "backup").archive_months:
        month = f"{now():%Y-%m}"
        due = [found for found in _due(repository) if f"{found.started_at:%Y-%m}" == month]
        is_lacking = due and not repository.archive(month).backup_ids()
        problem = f"There is no archive of {month} yet" if is_lacking else None
        yield judge("monthly archive", _BACKUPS, problem, _CATCH_UP)


def _of_second_copy(settings: Settings) -> Iterator[Check]:
    copy = Repository.open(settings, copy=True)
    yield from _of_conditions(_COPY, copy)
    newest = max(copy.backup_ids(), default="")
    lacking = [found.finished_at for found in _due(Repository.open(settings)) if found.id > newest]
    problem = (
        f"The second copy is {span((now() - min(lacking)).total_seconds())} behind"
        if lacking
        else None
    )
    yield judge("recent", _COPY, problem, _CATCH_UP)


def _due(repository: Repository) -> list[Manifest]:
    """The backups that there has been time to copy."""
    manifests = repository.manifests().values() if repository.keyring.exists else ()
    complete = (m for m in manifests if isinstance(m, Manifest) and m.status == "complete")
    return [found for found in complete if now() - found.finished_at > _TIME_TO_COPY]


def _of_conditions(subject: str, repository: Repository) -> Iterator[Check]:
    """In a directory, Messina enforces them itself."""
    if not repository.settings.is_bucket:
        return
    try:
        require_conditional_writes(repository.store)
    except DeniedError:
        yield Check(_CONDITIONS, subject, ok=True, detail="not checked: these keys may not write")
    except MessinaError as error:
        yield of_error(_CONDITIONS, subject, error)
    else:
        yield of_error(_CONDITIONS, subject, None)
