"""Check that what a backup needs is in the repository."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Literal

from messina.backup.repository import damage, restores
from messina.backup.repository.catalog import Catalog
from messina.backup.repository.documents import PUT_BACK, D
from messina.backup.repository.event_index import EventIndex, IndexPage
from messina.backup.repository.manifest import Blob, FileList, Manifest, size_of
from messina.backup.repository.objects import DamagedObjectError, Objects
from messina.backup.repository.repository import Repository
from messina.backup.repository.transfers import in_parallel
from messina.core.errors import DataError, MessinaError
from messina.model import clock

Depth = Literal["present", "size", "bytes"]


@dataclass
class Verification:
    backup: str
    depth: Depth
    objects: int = 0
    bytes: int = 0
    event_files: int = 0
    problems: list[str] = field(default_factory=list)


def newest_backup(repository: Repository) -> str:
    if ids := repository.backup_ids():
        return ids[0]
    raise MessinaError(f"There is no backup in {repository.url}", "Run `messina backup create`.")


def verify(
    repository: Repository, manifest: Manifest, depth: Depth, archived: Collection[str] = ()
) -> Verification:
    """Its files, the events from its start on, and the records that say which to replay.

    Each `archived` table must have an index of its events, if the backup found its CDC on.
    """
    inspection = _Inspection(repository, manifest, depth)
    catalog, found = inspection.check_files(), inspection.found
    found.problems += [f"A node's share is lacking: {why}" for why in manifest.missing.values()]
    logged = {name for name, table in catalog.tables.items() if table.cdc} if catalog else set()
    for table in sorted({*manifest.table_bytes(), *EventIndex.tables(repository)}):
        try:
            index = read_index(repository, table, must_exist=table in logged and table in archived)
            inspection.check_events(index)
        except DataError as error:
            found.problems.append(f"The index of the events of {table}: {error}")
    found.problems += [f"A restore's record: {error}" for error in restores.damaged(repository)]
    inspection.remember()
    return found


def verify_files(repository: Repository, manifest: Manifest, depth: Depth) -> Verification:
    """It changes nothing."""
    inspection = _Inspection(repository, manifest, depth)
    inspection.check_files()
    return inspection.found


def read_index(repository: Repository, table: str, *, must_exist: bool = False) -> EventIndex:
    """A head that is lost reads as an archive that is yet to begin, but its files tell."""
    index = EventIndex.read(repository, table)
    if index.version is None and (must_exist or any(index.objects.stored())):
        index = EventIndex.read(repository, table)  # the first file comes just before the head
        if index.version is None:
            url = repository.store.url(f"events/{table}/head.json")
            raise DataError(f"{url} is missing", PUT_BACK)
    return index


class _Inspection:
    def __init__(self, repository: Repository, manifest: Manifest, depth: Depth) -> None:
        self.found = Verification(manifest.id, depth)
        self._repository, self._manifest = repository, manifest
        self._known = damage.known(repository, by_size=False)
        # Keys of objects, by what was found.
        self._right_size, self._right_bytes = set[str](), set[str]()
        self._wrong_size, self._wrong_bytes = set[str](), set[str]()

    def check_files(self) -> Catalog | None:
        """The schema and the file lists are read whole at any depth."""
        objects, names = self._repository.objects, {}
        catalog = self._read(objects, Catalog, self._manifest.catalog, "The schema")
        for share in self._manifest.shares.values():
            listed = self._read(objects, FileList, share.files, f"The file list of {share.address}")
            for table, name, piece in listed.pieces() if listed else ():
                names[piece] = f"{name} of {table} on {share.address}"
        self._check(objects, names)
        return catalog

    def check_events(self, index: EventIndex) -> None:
        since = clock.from_datetime(self._manifest.started_at) - index.head.confidence_window
        files, of_index = list(index.head.files), f"The index of the events of {index.table}"
        for listed in (page for page in index.head.pages if page.newest >= since):
            page = self._read(index.objects, IndexPage, listed.blob, of_index)
            files += page.files if page else ()
        names = {file.blob: f"Events of {index.table}" for file in files if file.newest >= since}
        self.found.event_files += len(names)
        self._check(index.objects, names)

    def remember(self) -> None:
        repository = self._repository
        try:
            damage.record(repository, self._wrong_bytes)
            damage.record(repository, self._wrong_size, by_size=True)
            damage.forget(repository, self._right_bytes)
            damage.forget(repository, self._right_size, by_size=True)
        except MessinaError as error:
            if self._wrong_bytes:
                self.found.problems.append(
                    f"Later backups may rely on the damaged objects. {error}"
                )

    def _read(self, objects: Objects, kind: type[D], blob: Blob, what: str) -> D | None:
        try:
            document = objects.read_document(kind, blob)
        except DataError as error:
            self._wrong_bytes.add(objects.key(blob))
            self.found.problems.append(f"{what}: {error.cause}")
            return None
        self._right_bytes.add(objects.key(blob))
        return document

    def _check(self, objects: Objects, names: Mapping[Blob, str]) -> None:
        if not names:
            return
        self.found.objects += len(names)
        self.found.bytes += size_of(names)
        sizes = {objects.key(blob): blob.size for blob in objects.stored()}
        problems = in_parallel(lambda blob: self._problem_with(objects, blob, sizes), names)
        pairs = zip(names.values(), problems, strict=True)
        self.found.problems += [f"{name}: {problem}" for name, problem in pairs if problem]

    def _problem_with(self, objects: Objects, blob: Blob, sizes: Mapping[str, int]) -> str | None:
        key, depth = objects.key(blob), self.found.depth
        url, size = self._repository.store.url(key), sizes.get(key)
        if size == blob.size:
            self._right_size.add(key)
        elif size is None or depth != "present":
            self._wrong_size.add(key)
            return f"{url} " + (
                "is missing" if size is None else f"holds {size} bytes, not {blob.size}"
            )
        if depth != "bytes":
            is_known = key in self._known
            return f"{url} did not match its hash when it was last read" if is_known else None
        try:
            objects.read_through(blob)
        except DamagedObjectError as error:
            self._wrong_bytes.add(key)
            return error.cause
        self._right_bytes.add(key)
        return None
