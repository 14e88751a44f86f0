"""Whether a table's history is still what its seal says."""

from dataclasses import dataclass, field

from messina.clients.postgres.connection import Connection
from messina.model import clock
from messina.model.table import Table
from messina.pipeline.state import seals

_DAY = 86_400 * clock.SECOND
_LAST_DAY = 2_932_896  # of the year 9999
_DAYS_SHOWN = 5


@dataclass(frozen=True)
class Breach:
    problem: str
    days: list[int] = field(default_factory=list)
    """Those on which a version began that differs, if they are known."""

    @property
    def since(self) -> int | None:
        return _start_of(self.days[0]) if self.days else None

    def __str__(self) -> str:
        if not self.days:
            return self.problem
        shown = (f"{clock.as_datetime(_start_of(day)):%Y-%m-%d}" for day in self.days[:_DAYS_SHOWN])
        more = len(self.days) - _DAYS_SHOWN
        others = f" and {more:,} more days" if more > 0 else ""
        return f"{self.problem}, among those that began on {', '.join(shown)}{others} (UTC)"


def of_seal(db: Connection, table: Table) -> Breach | None:
    """It reads no version. A history that is yet to be sealed has no seal to break."""
    seal = seals.read(db, table.name)
    if seal is None:
        return Breach("its seal was deleted")
    if seal.is_of_another_key(db):
        return Breach("it was sealed with another postgres.hash_key")
    if seal.basis != "unsealed" and not seal.is_genuine(db, table.name):
        return Breach("its seal was altered")
    return None


def of_versions(db: Connection, table: Table, found: seals.Days) -> Breach | None:
    """Call where nothing has changed since `found` was measured."""
    seal, breach = seals.read(db, table.name), of_seal(db, table)
    if seal is None or seal.is_of_another_key(db) or seal.basis == "unsealed":
        return breach
    if found.total() == seal.total:
        return breach
    days = differing(found, seals.read_days(db, table.name))
    return Breach("versions were edited, added or removed outside Messina", days)


def differing(these: seals.Days, those: seals.Days) -> list[int]:
    return sorted(day for day in {*these, *those} if these[day] != those[day])


def _start_of(day: int) -> int:
    return min(max(day, 0), _LAST_DAY) * _DAY
