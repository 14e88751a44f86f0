"""Sparing the archiver the download of each head that it wrote itself a minute ago."""

from collections.abc import Callable
from contextlib import suppress

from messina.backup.repository.event_index import EventIndex, Head, HeadMovedError
from messina.backup.repository.repository import Repository


class OwnHeads:
    """A stale one does no harm, since a head is replaced only if it is still the same."""

    def __init__(self) -> None:
        self._written: dict[str, tuple[str, str | None]] = {}
        """As JSON, which takes far less memory, with its version."""

    def advance(
        self, repository: Repository, table: str, commit: Callable[[EventIndex], bool]
    ) -> bool:
        """`commit` returns whether it has changed the head, and so does this."""
        if own := self._written.pop(table, None):
            index = EventIndex(repository, table, Head.model_validate_json(own[0]), own[1])
            with suppress(HeadMovedError):  # by a prune, or by another host
                return self._keeping(index, commit)
        return self._keeping(EventIndex.read(repository, table), commit)

    def _keeping(self, index: EventIndex, commit: Callable[[EventIndex], bool]) -> bool:
        if has_changed := commit(index):
            self._written[index.table] = index.head.model_dump_json(), index.version
        return has_changed
