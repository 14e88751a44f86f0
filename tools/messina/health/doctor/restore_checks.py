"""What `doctor` says of restores: one that is unfinished, and one that would not fit."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from messina.backup.repository.catalog import Catalog
from messina.backup.repository.repository import Repository
from messina.backup.unfinished import UnfinishedRestore
from messina.config.settings import Settings
from messina.core.errors import MessinaError
from messina.health.doctor.check import Check, judge, of_error, size
from messina.recovery.table import space


def put_first(restores: Sequence[UnfinishedRestore], checks: Iterable[Check]) -> list[Check]:
    """Such a table's other faults follow from the restore, and their usual fixes would do harm."""
    tables = {restore.table for restore in restores}
    return [
        *(judge("restore", r.table, r.cause, r.hint, ok=r.is_running) for r in restores),
        *(check for check in checks if not (check.problem and check.subject in tables)),
    ]


def of_space(settings: Settings, backup_id: str, free: Mapping[str, int]) -> Iterator[Check]:
    """`free` is the bytes on each node's data disk, by its name. A full disk is only a warning."""
    try:
        needs = _needs_in_place(Repository.open(settings), backup_id) if free else {}
    except MessinaError as error:
        yield of_error("room to restore", "Backups", error)
        return
    for host, left in free.items():
        tables = (f"{table} ({size(needed)})" for table, needed in needs.items() if needed > left)
        names = ", ".join(tables)
        problem = names and f"The node has {size(left)} free, too little to roll back {names}"
        yield judge("room to restore", host, problem, "See docs/restore.md#disk-space.", ok=True)


def _needs_in_place(repository: Repository, backup_id: str) -> dict[str, int]:
    """By table, on the node that needs most."""
    backup = repository.manifest(backup_id)
    saved = repository.objects.read_document(Catalog, backup.catalog)
    needs = {}
    for table, total in backup.table_bytes().items():
        name = saved.tables[table].ref.name
        held = space.parts_held(saved, saved.replication[name.keyspace])
        growth = space.growth(
            held, max(held, key=held.__getitem__), space.copies_in(backup, saved, name)
        )
        needs[str(name)] = space.least_bytes([(total // len(held), growth)])
    return needs
