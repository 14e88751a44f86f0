"""Check that what a backup needs is in the repository."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain
from typing import Literal

from messina.backup.repository import damage, restores
from messina.backup.repository.catalog import Catalog
from messina.backup.repository.disk_dict import DiskDict, shortened
from messina.backup.repository.documents import PUT_BACK, D
from messina.backup.repository.event_index import EventIndex, IndexPage
from messina.backup.repository.manifest import Blob, FileList, Manifest, Share, size_of
from messina.backup.repository.objects import DamagedObjectError, Objects, hash_in
from messina.backup.repository.repository import NoSuchBackupError, Repository
from messina.backup.repository.transfers import batched, in_parallel
from messina.core.errors import DataError, MessinaError
from messina.model import clock

Depth = Literal["present", "size", "bytes"]

_OBJECTS_AT_ONCE = 10_000
_MOST_PROBLEMS = 1000


@dataclass
class Verification:
    backup: str
    depth: Depth
    objects: int = 0
    bytes: int = 0
    event_files: int = 0
    problems: list[str] = field(default_factory=list)


def newest_backup(repository: Repository) -> str:
    """A partial one does not stand for the cluster, unless there is no other."""

    def is_partial(backup_id: str) -> bool:
        with suppress(NoSuchBackupError, DataError):  # whoever reads it reports that
            return repository.manifest(backup_id).status == "partial"
        return False

    if ids := repository.backup_ids():
        return next((backup_id for backup_id in ids if not is_partial(backup_id)), ids[0])
    raise MessinaError(f"There is no backup in {repository.url}", "Run `messina backup create`.")


def verify(
    repository: Repository, manifest: Manifest, depth: Depth, archived: Collection[str] = ()
) -> Verification:
    """Its files, the events from its start on, and the records that say which to replay.

    Each `archived` table must have an index of its events, if the backup found its CDC on.
    """
    inspection = _Inspection(repository, manifest.id, depth)
    catalog, found = inspection.check_files(manifest), inspection.found
    found.problems += [f"A node's share is lacking: {why}" for why in manifest.missing.values()]
    failed = ((t, why) for t, why in manifest.failed.items() if t not in manifest.dropped)
    found.problems += [f"Files of {table} are lacking: {why}" for table, why in failed]
    logged = {name for name, table in catalog.tables.items() if table.cdc} if catalog else set()
    for table in sorted({*manifest.table_bytes(), *EventIndex.tables(repository)}):
        try:
            index = read_index(repository, table, must_exist=table in logged and table in archived)
            inspection.check_events(index, manifest.started_at)
        except DataError as error:
            found.problems.append(f"The index of the events of {table}: {error}")
    found.problems += [f"A restore's record: {error}" for error in restores.damaged(repository)]
    try:
        inspection.remember()
    except MessinaError as error:  # keys that may only read can verify too
        if inspection.found_wrong_bytes:
            found.problems.append(f"Later backups may rely on the damaged objects. {error}")
    return found


def verify_files(repository: Repository, manifest: Manifest, depth: Depth) -> Verification:
    """It changes nothing."""
    inspection = _Inspection(repository, manifest.id, depth)
    inspection.check_files(manifest)
    return inspection.found


def check_uploads(repository: Repository, file_lists: Mapping[str, Blob]) -> dict[str, DataError]:
    """By host, why some uploads must be repeated. Call it once for all, before publishing them.

    An upload trusts its node's last backup. This finds, by one listing, what has since gone missing
    or changed its size, and records that, so that the next upload sends it again.
    """
    inspection = _Inspection(repository, "", "size")
    unsound = {host: inspection.check_share(files, host) for host, files in file_lists.items()}
    inspection.remember()
    return {
        host: DataError(
            f"{repository.store.url(key)} is missing or damaged",
            "Run this again, which sends the object again. Make sure that only Messina deletes"
            " from the store.",
        )
        for host, key in unsound.items()
        if key
    }


def is_share_stored(repository: Repository, share: Share) -> bool:
    """Whether all of one node's objects are there, at their sizes. It changes nothing."""
    objects, damaged = repository.objects, damage.known(repository, by_size=False)
    try:
        listed = objects.read_document(FileList, share.files)
    except DataError:
        return False
    needed = {(objects.key(piece), piece.size) for *_, piece in listed.pieces()}
    found = objects.find({hash_in(key) for key, _ in needed})
    return needed <= {(objects.key(b), b.size) for b in found if objects.key(b) not in damaged}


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
    """It holds one file list at a time. Whatever grows with the repository is on disk."""

    def __init__(self, repository: Repository, backup_id: str, depth: Depth) -> None:
        self.found = Verification(backup_id, depth)
        self._repository = repository
        self._known = damage.known(repository)
        self._known_by_hash = damage.known(repository, by_size=False) if self._known else ()
        self._is_sound = DiskDict()
        self._stored: DiskDict | None = None
        self._unsaid = 0
        # Keys of objects, by what was found. Of the right ones, only those that were damaged.
        self._right_size, self._right_bytes = DiskDict(), DiskDict()
        self._wrong_size, self._wrong_bytes = DiskDict(), DiskDict()

    def check_files(self, manifest: Manifest) -> Catalog | None:
        """The schema and the file lists are read whole at any depth."""
        catalog = self._read(self._repository.objects, Catalog, manifest.catalog, "The schema")
        for share in manifest.shares.values():
            self.check_share(share.files, share.address)
        return catalog

    def check_share(self, files: Blob, node: str) -> str | None:
        """Return the key of an object that is not sound, if there is one."""
        objects = self._repository.objects
        if not (listed := self._read(objects, FileList, files, f"The file list of {node}")):
            return objects.key(files)
        names = ((piece, f"{name} of {table} on {node}") for table, name, piece in listed.pieces())
        if self._stored is None:
            self._stored = _sizes(objects)
        return self._check(objects, names, self._stored)

    def check_events(self, index: EventIndex, started_at: datetime) -> None:
        since = clock.from_datetime(started_at) - index.head.confidence_window
        of_index = f"The index of the events of {index.table}"
        wanted = (listed.blob for listed in index.head.pages if listed.newest >= since)
        pages = (self._read(index.objects, IndexPage, blob, of_index) for blob in wanted)
        files = chain(index.head.files, (file for page in pages if page for file in page.files))
        names = ((file.blob, f"Events of {index.table}") for file in files if file.newest >= since)
        if first := next(names, None):
            before = self.found.objects
            self._check(index.objects, chain([first], names), _sizes(index.objects))
            self.found.event_files += self.found.objects - before

    def remember(self) -> None:
        repository = self._repository
        damage.record(repository, self._wrong_bytes)
        damage.record(repository, self._wrong_size, by_size=True)
        damage.forget(repository, self._right_bytes)
        damage.forget(repository, self._right_size, by_size=True)

    @property
    def found_wrong_bytes(self) -> bool:
        return bool(self._wrong_bytes)

    def _read(self, objects: Objects, kind: type[D], blob: Blob, what: str) -> D | None:
        try:
            document = objects.read_document(kind, blob)
        except DataError as error:
            self._wrong_bytes.add([objects.key(blob)])
            self._report(f"{what}: {error.cause}")
            return None
        self._vouch(self._right_bytes, objects.key(blob))
        return document

    def _check(
        self, objects: Objects, names: Iterable[tuple[Blob, str]], sizes: Mapping[str, int]
    ) -> str | None:
        unsound, is_sound = None, self._is_sound
        for batch in batched(names, _OBJECTS_AT_ONCE):
            named = {shortened(objects.key(blob)): (blob, name) for blob, name in batch}
            verdicts = {short: is_sound.get(short) for short in named}
            new = {short: named[short][0] for short in named if verdicts[short] is None}
            self.found.objects += len(new)
            self.found.bytes += size_of(new.values())
            problems = in_parallel(
                lambda pair: self._problem_with(objects, pair[1], sizes.get(pair[0])),
                new.items(),
                4 if self.found.depth == "bytes" else 1,
            )
            for short, problem in zip(new, problems, strict=True):
                verdicts[short] = problem is None
                if problem:
                    self._report(f"{named[short][1]}: {problem}")
            is_sound.update((short, bool(verdicts[short])) for short in new)
            failed = (objects.key(named[short][0]) for short in named if not verdicts[short])
            unsound = unsound or next(failed, None)
        return unsound

    def _problem_with(self, objects: Objects, blob: Blob, size: int | None) -> str | None:
        key, depth = objects.key(blob), self.found.depth
        url = self._repository.store.url(key)
        if size == blob.size:
            self._vouch(self._right_size, key)
        elif size is None or depth != "present":
            self._wrong_size.add([key])
            return f"{url} " + (
                "is missing" if size is None else f"holds {size} bytes, not {blob.size}"
            )
        if depth != "bytes":
            is_known = key in self._known_by_hash
            return f"{url} did not match its hash when it was last read" if is_known else None
        try:
            objects.read_through(blob)
        except DamagedObjectError as error:
            self._wrong_bytes.add([key])
            return error.cause
        self._vouch(self._right_bytes, key)
        return None

    def _vouch(self, right: DiskDict, key: str) -> None:
        if key in self._known:
            right.add([key])

    def _report(self, problem: str) -> None:
        if len(self.found.problems) < _MOST_PROBLEMS:
            self.found.problems.append(problem)
            return
        self._unsaid += 1
        summary = f"{self._unsaid:,} more object(s) are missing or damaged"
        if self._unsaid == 1:
            self.found.problems.insert(_MOST_PROBLEMS, summary)
        self.found.problems[_MOST_PROBLEMS] = summary


def _sizes(objects: Objects) -> DiskDict:
    return DiskDict((shortened(objects.key(blob)), blob.size) for blob in objects.stored())
