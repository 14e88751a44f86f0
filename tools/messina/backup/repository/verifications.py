"""The record of each verification. One is never changed or pruned."""

import socket
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime

from messina import __version__
from messina.backup.repository.documents import Document, new_unique_id, now
from messina.backup.repository.repository import Repository
from messina.clients.s3.store import PutOptions
from messina.core import operator
from messina.core.errors import DataError
from messina.model.verification import Kind, Verification

_FOLDER = "verifications"
_PROBLEMS_KEPT = 20


class _Stored(Document):
    verification: Verification


def ended(kind: Kind, subject: str, started_at: datetime, problems: Sequence[str]) -> Verification:
    """Of one that this process has just made."""
    more = len(problems) - _PROBLEMS_KEPT
    return Verification(
        id=new_unique_id(),
        kind=kind,
        subject=subject,
        started_at=started_at,
        ended_at=now(),
        operator=operator.name(),
        host=socket.gethostname(),
        version=__version__,
        verdict="failed" if problems else "passed",
        problems=(*problems[:_PROBLEMS_KEPT], *([f"And {more:,} more"] if more > 0 else [])),
    )


def save(repository: Repository, found: Verification) -> None:
    document = _Stored(verification=found)
    repository.write(f"{_FOLDER}/{_name(found)}.json", document, PutOptions(repository.lock_end()))


def lacking(repository: Repository, wanted: Iterable[Verification]) -> list[Verification]:
    there = set(repository.names(_FOLDER))
    return [found for found in wanted if _name(found) not in there]


def read_all(repository: Repository) -> tuple[list[Verification], list[str]]:
    """The sound ones in order, and what is wrong with each of the others."""
    found = repository.read_each(_Stored, _FOLDER).values()
    sound = [stored.verification for stored in found if isinstance(stored, _Stored)]
    return sound, [error.cause for error in found if isinstance(error, DataError)]


def latest(repository: Repository, kind: Kind) -> Verification | None:
    """That can be read."""
    for name in (name for name in repository.names(_FOLDER) if name.split("-", 2)[-1] == kind):
        with suppress(DataError):
            if stored := repository.read(_Stored, f"{_FOLDER}/{name}.json"):
                return stored.verification
    return None


def _name(found: Verification) -> str:
    return f"{found.id}-{found.kind}"
