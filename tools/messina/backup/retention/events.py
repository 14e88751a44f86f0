"""Deleting a table's old events, while the archiver goes on adding new ones."""

from collections.abc import Callable
from datetime import datetime

from messina.backup.repository import damage
from messina.backup.repository.disk_dict import DiskDict
from messina.backup.repository.event_index import EventIndex, IndexPage
from messina.backup.repository.manifest import Blob
from messina.backup.repository.objects import origin_in
from messina.backup.repository.repository import Repository
from messina.backup.repository.transfers import in_parallel
from messina.backup.retention.garbage import Tally
from messina.core.retry import retried
from messina.model import clock


@retried
def trim_events(
    repository: Repository,
    table: str,
    needed_from: datetime | None,
    require_lock: Callable[[], None] | None,
) -> Tally:
    """List, then replace the head: a file that was listed and not yet committed never can be.

    The archiver replaces the head each minute, so it is read afresh just before it is written.
    """

    def trimmed() -> EventIndex:
        index = EventIndex.read(repository, table)
        if needed_from:
            index.trim(clock.from_datetime(needed_from) - index.head.confidence_window)
        return index

    @retried
    def committed() -> EventIndex:
        (index := trimmed()).commit()
        return index

    unlisted = _Unlisted(EventIndex.read(repository, table))
    unlisted.spare(trimmed())
    if require_lock and (unlisted.stored or unlisted.damaged):
        unlisted.spare(committed())
        repository.delete(unlisted.stored, require_lock)
        damage.forget(repository, unlisted.damaged)
    return Tally.of(unlisted.stored, unlisted.stored)


class _Unlisted:
    """The files that are stored, and those known to be damaged, less what a head needs."""

    def __init__(self, index: EventIndex) -> None:
        objects = self._objects = index.objects
        known = damage.known(index.repository) if index.version else ()
        self.damaged = DiskDict((key, 0) for key in filter(objects.holds, known))
        self.stored = DiskDict((objects.key(blob), blob.size) for blob in objects.stored())
        self._pages_read: set[Blob] = set()

    def spare(self, index: EventIndex) -> None:
        self._discard([listed.blob for listed in (*index.head.pages, *index.head.files)])
        in_parallel(self._read_page, {page.blob for page in index.head.pages} - self._pages_read)
        self.stored.discard(key for key in self.stored if not index.can_judge(origin_in(key)))

    def _read_page(self, page: Blob) -> None:
        self._discard([file.blob for file in self._objects.read_document(IndexPage, page).files])
        self._pages_read.add(page)

    def _discard(self, needed: list[Blob]) -> None:
        keys = list(map(self._objects.key, needed))
        self.stored.discard(keys)
        self.damaged.discard(keys)
