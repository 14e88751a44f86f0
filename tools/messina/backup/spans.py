"""The instants that a table can be restored to, by the rules that a restore goes by."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from messina.backup import timeline
from messina.backup.repository import damage, restores
from messina.backup.repository.event_index import EventIndex, IndexPage, Listed, Span
from messina.backup.repository.manifest import Manifest
from messina.backup.repository.repository import Repository
from messina.backup.repository.restores import RestoreRecord
from messina.backup.timeline import Route
from messina.core.errors import DataError
from messina.model import clock


@dataclass(frozen=True)
class Holdings:
    """A repository's backups and what is known to be damaged, read once for all its tables."""

    repository: Repository
    manifests: Mapping[str, Manifest | DataError]
    """Newest first."""
    damaged_keys: Collection[str]
    damaged_tables: Mapping[str, Collection[str]]
    """By backup."""

    @classmethod
    def read(cls, repository: Repository) -> "Holdings":
        manifests, keys = repository.manifests(), damage.known(repository)
        readable = (found for found in manifests.values() if isinstance(found, Manifest))
        return cls(repository, manifests, keys, damage.tables_affected(repository, readable, keys))

    @property
    def readable(self) -> list[Manifest]:
        return [found for found in self.manifests.values() if isinstance(found, Manifest)]

    def is_sound(self, backup: Manifest, table: str) -> bool:
        return backup.can_restore(table) and table not in self.damaged_tables.get(backup.id, ())

    def tables(self) -> set[str]:
        """Those that some backup can bring back."""
        return {
            t for found in self.readable for t in found.table_bytes() if self.is_sound(found, t)
        }

    def spans(self, index: EventIndex) -> list[Span]:
        """A restore accepts any instant in these. Raises if it could not read a record."""
        joined: list[Span] = []
        for span in _Past(self, index).spans():
            start = joined.pop().start if joined and joined[-1].end == span.start else span.start
            joined.append(Span(start=start, end=span.end))
        # Times are shown to the second.
        return [span for span in joined if span.end - span.start >= clock.SECOND]

    def protects(self, index: EventIndex) -> bool:
        """Whether a backup leads to the archive's last event."""
        try:
            found = _Past(self, index).route_to(clock.now())
        except DataError:
            return False
        if not (found and index.head.spans):
            return False
        (backup, reached), last = found, index.head.spans[-1]
        ended = clock.from_datetime(backup.snapshot_ended_at)
        if ended >= last.end - 1:  # the archive has not caught up with the backup yet
            return backup.started_at >= index.head.usable_from(last)
        return reached >= last.end - 1


@dataclass
class _Past:
    holdings: Holdings
    index: EventIndex

    @cached_property
    def _restores(self) -> list[RestoreRecord]:
        return restores.into(self.holdings.repository, self.index.table)

    def spans(self) -> Iterator[Span]:
        """Between two turns, every instant has the same backup and the same restores before it."""
        ends = [clock.from_datetime(found.snapshot_ended_at) for found in self.holdings.readable]
        times = (at for r in self._restores for at in (r.started_at, r.resumed_at) if at)
        turns = {*ends, *map(clock.from_datetime, times)}
        first, last = min(ends, default=0), max((s.end for s in self.index.head.spans), default=0)
        for start, end in pairwise([*sorted(at for at in turns if first <= at < last), last]):
            # While a restore loads it, the table is nothing that anyone would want back.
            is_open = timeline.lineage(self._restores, start)[-1].last == start
            if is_open and (found := self.route_to(end - 1)) and found[1] > start:
                yield Span(start=start, end=min(end, found[1] + 1))

    def route_to(self, moment: int) -> tuple[Manifest, int] | None:
        """The backup that a restore would choose, if it is sound, and how far that leads."""
        lineage, table = timeline.lineage(self._restores, moment), self.index.table
        last = self._restores[-1] if self._restores else None
        for backup in self.holdings.manifests.values():
            if isinstance(backup, DataError):
                return None
            if moment < clock.from_datetime(backup.snapshot_ended_at) or not backup.can_restore(
                table
            ):
                continue
            if last and last.was_running_at(backup.started_at):  # it has the table half loaded
                if last.finished_at is None:
                    return None
            elif stretches := timeline.after_backup(backup, lineage):
                if not self.holdings.is_sound(backup, table):
                    return None
                return backup, self._reached(timeline.route(backup, stretches, self.index.head))
        return None

    def _reached(self, route: Route) -> int:
        stops = (
            max(file.oldest, stretch.first) - 1
            for file in self._damaged_files
            for stretch in route.stretches
            if stretch.first <= file.newest and file.oldest <= stretch.last
        )
        return min([route.reached, *stops])

    @cached_property
    def _damaged_files(self) -> list[Listed]:
        objects, keys = self.index.objects, self.holdings.damaged_keys
        if not any(map(objects.holds, keys)):
            return []
        found, files = [], list(self.index.head.files)
        for page in self.index.head.pages:
            if objects.key(page.blob) in keys:  # every replay that begins before its end reads it
                found.append(page.model_copy(update={"oldest": 0}))
            else:
                files += objects.read_document(IndexPage, page.blob).files
        return found + [file for file in files if objects.key(file.blob) in keys]
