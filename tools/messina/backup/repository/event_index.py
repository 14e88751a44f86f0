"""One table's part of the event archive: its files, and the spans of time that they cover.

Times are write timestamps, in microseconds. A file counts once the head lists it. Every change
replaces the head conditionally, so writers need no lock and a stale one changes nothing.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from pydantic import Field

from messina.backup.repository import schema_history
from messina.backup.repository.documents import Document, Part, id_at, new_id, new_unique_id
from messina.backup.repository.manifest import Blob
from messina.backup.repository.objects import DamagedObjectError, Objects
from messina.backup.repository.repository import Repository
from messina.backup.repository.schema_history import SchemaVersion
from messina.clients.s3.store import PutOptions
from messina.core.errors import DataError, UnavailableError
from messina.model import clock
from messina.model.audit import Audited

PAGE_FILES = 512
_FOLDER = "events"
_UP_TO_THE_HOUR = len("20260314T03")


class HeadMovedError(UnavailableError):
    """Another process changed the head first. Read it again, and start over."""


class Listed(Part):
    """An Avro file of events, or a `IndexPage` of such files."""

    blob: Blob
    sequence: int
    """Rises from file to file. A page has that of its last."""
    oldest: int
    """When its first event happened."""
    newest: int
    """When its last event happened or was captured, whichever is later."""
    events: int


class IndexPage(Document):
    files: tuple[Listed, ...]


class Span(Part):
    """Every write stamped from `start` and before `end` is in the files."""

    start: int
    end: int


class ArchivePosition(Part):
    topic_id: str
    offsets: dict[int, int] = Field(default_factory=dict)
    """The next to read in each partition."""


class Head(Document):
    created: str = Field(default_factory=new_id)
    revision: str = ""
    archived_at: datetime | None = None
    spans: tuple[Span, ...] = ()
    confidence_window: int = 0
    """How long before a backup's start its replay must begin."""
    trimmed_before: int = 0
    lost_before: int = 0
    """Kafka dropped unread events, which may have been stamped up to this time."""
    uncopied_before: int = 0
    """The same for a file that a copy could not read in the original."""
    positions: dict[str, ArchivePosition] = Field(default_factory=dict)
    """By topic."""
    sequence: int = 0
    pages: tuple[Listed, ...] = ()
    files: tuple[Listed, ...] = ()
    """Those that came after the last page."""
    truncations: tuple[int, ...] = ()
    """Those among the files, but for any from before the audit."""
    audited_from: int | None = None
    audited: Audited = Audited()
    schemas: tuple[SchemaVersion, ...] = ()
    """Oldest first."""
    exact_from: int | None = None
    """Before this, events lost empty values, and nobody noted the table's definition."""

    def usable_from(self, span: Span) -> datetime:
        """A backup that begins then or later leads into the span."""
        return clock.as_datetime(span.start + self.confidence_window)


@dataclass
class EventIndex:
    repository: Repository
    table: str
    head: Head
    version: str | None

    @classmethod
    def read(cls, repository: Repository, table: str, *, or_empty: bool = False) -> "EventIndex":
        try:
            head, version = repository.read_versioned(Head, f"{_FOLDER}/{table}/head.json")
        except DataError:
            if not or_empty:
                raise
            head, version = None, None
        return cls(repository, table, head or Head(), version)

    @staticmethod
    def tables(repository: Repository) -> list[str]:
        return repository.store.folders(_FOLDER)

    @property
    def archived_until(self) -> datetime | None:
        return clock.as_datetime(self.head.spans[-1].end) if self.head.spans else None

    @property
    def objects(self) -> Objects:
        return Objects(self.repository.store, self.repository.keyring, f"{_FOLDER}/{self.table}")

    def files(self, *, since: int = 0, after_sequence: int = 0) -> Iterator[Listed]:
        """Those that hold an event from `since` or later, in sequence."""

        def wanted(entries: Iterable[Listed]) -> Iterator[Listed]:
            return (e for e in entries if e.newest >= since and e.sequence > after_sequence)

        for page in wanted(self.head.pages):
            yield from wanted(self.objects.read_document(IndexPage, page.blob).files)
        yield from wanted(self.head.files)

    def store(self, body: bytes) -> Blob:
        return self.objects.put_bytes(body, new_unique_id(), PutOptions(self.repository.lock_end()))

    def add(self, body: bytes, oldest: int, newest: int, events: int) -> None:
        """It is part of the archive only after `commit`."""
        sequence = max(self.head.sequence + 1, clock.now())
        blob = self.store(body)
        self.append(
            Listed(blob=blob, sequence=sequence, oldest=oldest, newest=newest, events=events)
        )

    def append(self, file: Listed) -> None:
        pages, files = self.head.pages, (*self.head.files, file)
        if len(files) >= PAGE_FILES:
            page = Listed(
                blob=self.store(IndexPage(files=files).encode()),
                sequence=file.sequence,
                oldest=min(found.oldest for found in files),
                newest=max(found.newest for found in files),
                events=sum(found.events for found in files),
            )
            pages, files = (*pages, page), ()
        self.change(pages=pages, files=files, sequence=file.sequence)

    def cover(self, spans: Iterable[Span]) -> None:
        """Add spans, joining those that touch."""
        joined: list[Span] = []
        for span in sorted((*self.head.spans, *spans), key=lambda span: span.start):
            start, end = max(span.start, self.head.trimmed_before), span.end
            if joined and start <= joined[-1].end:
                last = joined.pop()
                start, end = last.start, max(end, last.end)
            if start < end:
                joined.append(Span(start=start, end=end))
        self.change(spans=tuple(joined))

    def trim(self, before: int) -> None:
        """Let go of the files that hold no event from `before` or later."""
        self.change(
            trimmed_before=max(before, self.head.trimmed_before),
            truncations=tuple(at for at in self.head.truncations if at >= before),
            schemas=schema_history.trimmed(self.head.schemas, before),
            pages=tuple(page for page in self.head.pages if page.newest >= before),
            files=tuple(file for file in self.head.files if file.newest >= before),
        )
        self.cover(())

    def can_judge(self, origin: str) -> bool:
        """A file from before a head was lost and made anew is kept for as long as its events."""
        trimmed = id_at(clock.as_datetime(self.head.trimmed_before))
        return not trimmed <= origin < self.head.created

    def change(self, **changes: object) -> None:
        self.head = self.head.model_copy(update=changes)

    def commit(self) -> None:
        previous = self.head.revision
        self.change(revision=new_unique_id())
        # One version an hour is locked: without any head, the locked files would be of little use.
        is_first = previous[:_UP_TO_THE_HOUR] != self.head.revision[:_UP_TO_THE_HOUR]
        put_options = PutOptions(self.repository.lock_end() if is_first else None)
        key = f"{_FOLDER}/{self.table}/head.json"
        if (version := self.repository.write_if(key, self.head, self.version, put_options)) is None:
            raise HeadMovedError(
                f"{self.repository.store.url(key)} changed meanwhile", "Try again."
            )
        self.version = version

    def catch_up_with(self, original: "EventIndex") -> None:
        """Copy the files that came since the last call, and read each back."""
        wanted = original.files(since=self.head.trimmed_before, after_sequence=self.head.sequence)
        for file in wanted:
            try:
                body = original.objects.read_bytes(file.blob)
            except DamagedObjectError:  # verification reports it, and the copy must go on
                gap_end = max(self.head.uncopied_before, file.newest + 1)
                self.change(uncopied_before=gap_end, sequence=file.sequence)
                continue
            self.objects.read_through(blob := self.store(body))
            self.append(file.model_copy(update={"blob": blob}))
            if not self.head.files:
                self.commit()
        floor = self.head.uncopied_before
        self.cover(Span(start=max(s.start, floor), end=s.end) for s in original.head.spans)
        kept = (
            "archived_at",
            "confidence_window",
            "lost_before",
            "positions",
            "truncations",
            "audited_from",
            "audited",
            "schemas",
            "exact_from",
        )
        self.change(**{name: getattr(original.head, name) for name in kept})
        self.commit()
