"""The seal of a table's history: the signed sum of a keyed hash of each version.

Whatever adds or removes versions adds or subtracts their hashes, as it finds them, in the same
transaction. So a difference that an edit made stays in the sum, even once that version has gone.
The sum is also kept for each day, unsigned, only to say where a difference is.
"""

import hashlib
import hmac
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple, dataclass, replace
from typing import Literal, NamedTuple

import psycopg

from messina.clients.postgres.connection import Connection, hash_secret
from messina.core.errors import SITE, MessinaError
from messina.model import clock
from messina.model.names import TableName
from messina.model.table import Table
from messina.pipeline.schema import digest, layout
from messina.pipeline.schema.layout import Target

Days = Counter[int]
"""A sum for each day since 1970. Only `update` and `subtract` keep a negative one."""
Basis = Literal["unsealed", "empty", "found", "accepted"]
"""What a seal began with: a new table, an earlier release's history, or what `mend` accepted."""

_ROWS_AT_ONCE = 20_000
_COLUMNS = "basis, began_at, copies, total, key_id, signature"


@dataclass(frozen=True)
class Seal:
    basis: Basis
    began_at: int
    copies: int
    """How often it was copied to the repository, which tells an old seal that is put back."""
    total: int
    key_id: str = ""
    signature: str = ""

    def is_of_another_key(self, db: Connection) -> bool:
        return self.key_id not in ("", _key_id(db))

    def is_genuine(self, db: Connection, name: TableName) -> bool:
        return hmac.compare_digest(self.signature.encode(), _signature(db, name, self).encode())


class Change(NamedTuple):
    """What a statement added to history. Both are negative for what it removed."""

    versions: int
    days: Days


class OtherKeyError(MessinaError):
    def __init__(self, name: TableName) -> None:
        super().__init__(
            f"The history of {name} was sealed with another postgres.hash_key",
            f"Put the right messina_hash_key back, and run {SITE}. If the key is lost for good,"
            f" run `messina mend {name} --accept-loss`.",
        )


def read(db: Connection, name: TableName, *, lock: bool = False) -> Seal | None:
    query = f"SELECT {_COLUMNS} FROM cdc_metadata.seals WHERE table_name = $1"
    if found := db.execute(query + (" FOR UPDATE" if lock else ""), [name.dotted]).fetchone():
        basis, began_at, copies, total, key_id, signature = found
        return Seal(basis, began_at, copies, int(total), key_id, signature)
    return None


def read_days(db: Connection, name: TableName) -> Days:
    query = "SELECT day, total FROM cdc_metadata.sealed_days WHERE table_name = $1"
    return Days({day: int(total) for day, total in db.execute(query, [name.dotted])})


def measure(db: Connection, table: Table) -> Days:
    """Read all of history. Call in a transaction."""
    days = Days()
    for target in layout.targets(table):
        days.update(_measure(db, target))
    return days


def begin(db: Connection, name: TableName, basis: Basis, days: Days) -> None:
    """Vouch for a history that has these sums, whatever its seal said before."""
    db.execute("DELETE FROM cdc_metadata.sealed_days WHERE table_name = $1", [name.dotted])
    _add_days(db, name, days)
    _save(db, name, _signed(db, name, Seal(basis, clock.now(), 0, days.total())))


def count_copy(db: Connection, name: TableName, seal: Seal) -> Seal:
    """Call with a genuine seal that is locked, and commit before making the copy."""
    counted = _signed(db, name, replace(seal, copies=seal.copies + 1))
    _save(db, name, counted)
    return counted


def insert(db: Connection, target: Target, statement: str, *parameters: object) -> Change:
    """Run an INSERT into history. Give the result to `history.record`."""
    return _run(db, target, statement, parameters, +1)


def delete(db: Connection, target: Target, statement: str, *parameters: object) -> Change:
    """Run a DELETE from history. Give the result to `history.record`."""
    return _run(db, target, statement, parameters, -1)


@contextmanager
def rewriting(
    db: Connection,
    target: Target,
    condition: str = "true",
    parameters: Sequence[object] = (),
    *,
    becomes: Target | None = None,
) -> Iterator[None]:
    """For any other change to history, which `becomes` another shape if it renames a column.

    The SQL `condition` on `found` chooses the versions that may change, both before and after.
    """
    with db.transaction():
        # An edit between the two readings would be taken for part of the change.
        db.execute(f"LOCK {target.history} IN SHARE ROW EXCLUSIVE MODE")
        before = _measure(db, target, condition, parameters)
        yield
        change = _measure(db, becomes or target, condition, parameters)
        change.subtract(before)
        add(db, target.source, change)


def add(db: Connection, name: TableName, change: Days) -> None:
    """A seal that is gone or forged stays so."""
    if not any(change.values()) or (seal := read(db, name, lock=True)) is None:
        return
    if seal.is_of_another_key(db):
        raise OtherKeyError(name)
    _add_days(db, name, change)
    changed = replace(seal, total=seal.total + change.total())
    _save(db, name, _signed(db, name, changed) if seal.is_genuine(db, name) else changed)


def _run(
    db: Connection, target: Target, statement: str, parameters: Sequence[object], sign: int
) -> Change:
    returning = f"{statement} RETURNING {digest.of_version(target)}"
    rows = db.execute(returning, parameters, prepare=False, binary=True).fetchall()
    days = Days({day: sign * total for day, total in _sum(db, rows).items()})
    return Change(sign * len(rows), days)


def _measure(
    db: Connection, target: Target, condition: str = "true", parameters: Sequence[object] = ()
) -> Days:
    query = f"SELECT {digest.of_version(target)} FROM {target.history} AS found WHERE {condition}"
    with psycopg.RawServerCursor(db, "sealed_versions") as cursor:
        cursor.itersize = _ROWS_AT_ONCE
        return _sum(db, cursor.execute(query, parameters, binary=True))


def _sum(db: Connection, rows: Iterable[tuple[bytes, ...]]) -> Days:
    keyed, days = hashlib.blake2s(key=_key(db, "versions")), Days()
    for (version,) in rows:
        hashed = keyed.copy()
        hashed.update(version)
        days[digest.day_of(version)] += int.from_bytes(hashed.digest(), "big")
    return days


def _add_days(db: Connection, name: TableName, change: Days) -> None:
    totals = db.execute(
        """INSERT INTO cdc_metadata.sealed_days AS known
        SELECT $1, * FROM unnest($2::integer[], $3::numeric[])
        ON CONFLICT (table_name, day) DO UPDATE SET total = known.total + excluded.total
        RETURNING day, total""",
        [name.dotted, list(change), list(map(str, change.values()))],
    )
    if emptied := [day for day, total in totals if not total]:
        statement = "DELETE FROM cdc_metadata.sealed_days WHERE table_name = $1 AND day = ANY ($2)"
        db.execute(statement, [name.dotted, emptied])


def _save(db: Connection, name: TableName, seal: Seal) -> None:
    db.execute(
        f"""INSERT INTO cdc_metadata.seals VALUES ($1, $2, $3, $4, $5, $6, $7)
        ON CONFLICT (table_name) DO UPDATE SET ({_COLUMNS}) = ($2, $3, $4, $5, $6, $7)""",
        [name.dotted, *astuple(seal)],
    )


def _signed(db: Connection, name: TableName, seal: Seal) -> Seal:
    return replace(seal, key_id=_key_id(db), signature=_signature(db, name, seal))


def _signature(db: Connection, name: TableName, seal: Seal) -> str:
    text = f"{name.dotted} {seal.basis} {seal.began_at} {seal.copies} {seal.total}"
    return hmac.digest(_key(db, "signature"), text.encode(), "sha256").hex()


def _key_id(db: Connection) -> str:
    return _key(db, "id").hex()


def _key(db: Connection, purpose: str) -> bytes:
    """PostgreSQL never sees these keys, so nothing that runs there can make a seal."""
    return hmac.digest(hash_secret(db).encode(), f"seal {purpose}".encode(), "sha256")
