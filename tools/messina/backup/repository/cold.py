"""Waiting for objects to come out of a Glacier class."""

from collections.abc import Callable, Iterable

from messina.backup.repository.manifest import Blob
from messina.backup.repository.repository import Repository
from messina.backup.repository.transfers import in_parallel
from messina.core.errors import InconclusiveError
from messina.core.waiting import attempts

_POLL_SECONDS = 120


def thaw(
    archive: Repository, blobs: Iterable[Blob], seconds: float, tell: Callable[[str], None]
) -> None:
    frozen = sorted({archive.objects.key(blob) for blob in blobs})
    for _ in attempts(seconds, _POLL_SECONDS):
        ready = in_parallel(archive.store.thaw, frozen)
        frozen = [key for key, is_ready in zip(frozen, ready, strict=True) if not is_ready]
        if not frozen:
            return
        tell(f"Waiting for {len(frozen):,} object(s) to leave cold storage")
    raise InconclusiveError(
        f"{len(frozen):,} object(s) of {archive.url} are still being thawed",
        "That takes up to 5 hours in GLACIER and 12 in DEEP_ARCHIVE. Then run this again.",
    )
