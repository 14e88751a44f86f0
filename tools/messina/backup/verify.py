"""Check that a backup's objects are in the repository."""

from dataclasses import dataclass

from messina.errors import DataError, MessinaError
from messina.repository.catalog import Catalog
from messina.repository.manifest import Blob, FileList
from messina.repository.objects import in_parallel
from messina.repository.repository import Repository


@dataclass(frozen=True)
class Verification:
    backup: str
    deep: bool
    objects: int
    bytes: int
    problems: list[str]


def verify(repository: Repository, backup_id: str | None, *, deep: bool) -> Verification:
    """Check each object's size or, with `deep`, every byte. The default backup is the newest."""
    backup_id = backup_id or next(iter(repository.backup_ids()), None)
    if backup_id is None:
        raise MessinaError(
            f"There is no backup in {repository.store.url('')}", "Run `messina backup create`."
        )
    manifest = repository.manifest(backup_id)
    problems = [f"A node's share is lacking: {why}" for why in manifest.missing.values()]
    names: dict[Blob, str] = {}
    try:
        repository.objects.read_document(Catalog, manifest.catalog)
    except DataError as error:
        problems.append(f"The schema: {error.cause}")
    for share in manifest.shares.values():
        try:
            tables = repository.objects.read_document(FileList, share.files).tables
        except DataError as error:
            problems.append(f"The file list of {share.address}: {error.cause}")
            continue
        for table, files in tables.items():
            names |= {blob: f"{name} of {table} on {share.address}" for name, blob in files.items()}

    def problem_with(blob: Blob) -> str | None:
        try:
            repository.objects.check(blob, deep=deep)
        except DataError as error:
            return f"{names[blob]}: {error.cause}"
        return None

    problems += filter(None, in_parallel(problem_with, names))
    return Verification(backup_id, deep, len(names), sum(blob.size for blob in names), problems)
