"""Check that what a backup needs is in the repository."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from messina.backup.repository import damage
from messina.backup.repository.catalog import Catalog
from messina.backup.repository.event_index import EventIndex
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


def verify(repository: Repository, manifest: Manifest, depth: Depth) -> Verification:
    """Its files, and the events that were archived from its start on."""
    found = verify_files(repository, manifest, depth)
    found.problems += [f"A node's share is lacking: {why}" for why in manifest.missing.values()]
    for table in manifest.table_bytes():
        try:
            index = EventIndex.read(repository, table)
            since = clock.from_datetime(manifest.started_at) - index.head.confidence_window
            names = {file.blob: f"Events of {table}" for file in index.files(since=since)}
        except DataError as error:
            found.problems.append(f"The index of the events of {table}: {error.cause}")
            continue
        found.event_files += len(names)
        _check(found, repository, index.objects, names)
    return found


def verify_files(repository: Repository, manifest: Manifest, depth: Depth) -> Verification:
    """The schema and the file lists are read whole at any depth."""
    found, objects = Verification(manifest.id, depth), repository.objects
    names: dict[Blob, str] = {}
    try:
        objects.read_document(Catalog, manifest.catalog)
    except DataError as error:
        found.problems.append(f"The schema: {error.cause}")
    for share in manifest.shares.values():
        try:
            for table, name, piece in objects.read_document(FileList, share.files).pieces():
                names[piece] = f"{name} of {table} on {share.address}"
        except DataError as error:
            found.problems.append(f"The file list of {share.address}: {error.cause}")
    _check(found, repository, objects, names)
    return found


def _check(
    found: Verification, repository: Repository, objects: Objects, names: Mapping[Blob, str]
) -> None:
    if not names:
        return
    found.objects += len(names)
    found.bytes += size_of(names)
    sizes = {objects.key(blob): blob.size for blob in objects.stored()}
    known, sound, damaged = damage.known(repository), set[str](), set[str]()

    def problem_with(blob: Blob) -> str | None:
        key = objects.key(blob)
        if key not in sizes:
            return f"{repository.store.url(key)} is missing"
        if found.depth != "present" and sizes[key] != blob.size:
            return f"{repository.store.url(key)} holds {sizes[key]} bytes, not {blob.size}"
        try:
            if found.depth == "bytes":
                objects.read_through(blob)
                sound.add(key)
            elif key in known:
                return f"{repository.store.url(key)} did not match its hash when it was last read"
        except DamagedObjectError as error:
            damaged.add(key)
            return error.cause
        return None

    problems = zip(names.values(), in_parallel(problem_with, names), strict=True)
    found.problems += [f"{name}: {problem}" for name, problem in problems if problem]
    try:
        damage.record(repository, damaged, sound & known)
    except MessinaError as error:
        if damaged:
            found.problems.append(f"Later backups may rely on the damaged objects. {error}")
