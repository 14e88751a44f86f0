"""What `doctor` says of a table that a restore has not finished with."""

from collections.abc import Iterable, Sequence

from messina.backup.unfinished import UnfinishedRestore
from messina.health.doctor.check import Check, judge


def put_first(restores: Sequence[UnfinishedRestore], checks: Iterable[Check]) -> list[Check]:
    """Such a table's other faults follow from the restore, and their usual fixes would do harm."""
    tables = {restore.table for restore in restores}
    return [
        *(judge("restore", r.table, r.cause, r.hint, ok=r.is_running) for r in restores),
        *(check for check in checks if not (check.problem and check.subject in tables)),
    ]
