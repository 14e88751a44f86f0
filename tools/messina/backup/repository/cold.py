"""Waiting for objects to come out of a Glacier class."""

from collections.abc import Callable, Iterable
from tempfile import TemporaryFile

from messina.backup.repository.manifest import Blob
from messina.backup.repository.repository import Repository
from messina.backup.repository.transfers import batched, in_parallel
from messina.core.errors import InconclusiveError
from messina.core.retry import retried
from messina.core.waiting import attempts

_POLL_SECONDS = 120
_THREADS = 32
_BATCH = 1000


def thaw(
    archive: Repository, blobs: Iterable[Blob], seconds: float, tell: Callable[[str], None]
) -> None:
    """Ask for them all, and then wait for a batch at a time: they thaw in about that order."""

    def frozen_among(keys: list[str]) -> list[str]:
        ready = in_parallel(retried(archive.store.thaw), keys, _THREADS)
        return [key for key, is_ready in zip(keys, ready, strict=True) if not is_ready]

    with TemporaryFile("w+") as frozen:  # there can be millions
        left = 0
        for batch in batched(map(archive.objects.key, blobs), _BATCH):
            keys = frozen_among(sorted(set(batch)))
            frozen.writelines(f"{key}\n" for key in keys)
            left += len(keys)
        frozen.seek(0)
        batches = batched(map(str.rstrip, frozen), _BATCH)
        waiting = next(batches, [])
        for polls, _ in enumerate(attempts(seconds, _POLL_SECONDS)):
            while polls and waiting:
                keys = frozen_among(waiting)
                left -= len(waiting) - len(keys)
                waiting = keys or next(batches, [])
                if keys:
                    break
            if not waiting:
                return
            tell(f"Waiting for {left:,} object(s) to leave cold storage")
    raise InconclusiveError(
        f"{left:,} object(s) of {archive.url} are still being thawed",
        "Thawing takes up to 5 hours in GLACIER and 12 in DEEP_ARCHIVE. Run this again afterwards.",
    )
