"""The record of each verification. One is never changed or pruned."""

import socket
from collections.abc import Iterable, Sequence
from datetime import datetime

from messina import __version__
from messina.backup.repository.documents import Document, new_unique_id, now
from messina.backup.repository.repository import Repository
from messina.clients.s3.store import PutOptions
from messina.core import operator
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


def read_all(repository: Repository) -> list[Verification]:
    return [stored.verification for stored in repository.read_folder(_Stored, _FOLDER).values()]


def latest(repository: Repository, kind: Kind) -> Verification | None:
    name = next((n for n in repository.names(_FOLDER) if n.split("-", 2)[-1] == kind), None)
    stored = name and repository.read(_Stored, f"{_FOLDER}/{name}.json")
    return stored.verification if stored else None


def _name(found: Verification) -> str:
    return f"{found.id}-{found.kind}"
