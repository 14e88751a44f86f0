"""Writes to `t (p int, c int, a int, b text, s set<int>, PRIMARY KEY (p, c))`, and a model of CQL.

The model keeps no state. For each moment it looks at every write, as a read in ScyllaDB does.
"""

import struct
import uuid
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from messina.model.names import TableName
from messina.model.table import Column, Kind, Table
from messina.model.types import parse_type
from messina.pipeline.capture.log_rows import LogRows

START = 1_700_000_000
TABLE = Table(
    TableName("ks", "t"),
    uuid.UUID(int=1),
    (
        Column("p", parse_type("int"), Kind.PARTITION_KEY),
        Column("c", parse_type("int"), Kind.CLUSTERING),
        Column("a", parse_type("int")),
        Column("b", parse_type("text")),
        Column("s", parse_type("set<int>")),
    ),
)
_OPERATIONS = {
    "update": 1,
    "insert": 2,
    "delete": 3,
    "delete partition": 4,
    "row ttl": 253,
    "partition ttl": 252,
}


@dataclass(frozen=True)
class Write:
    second: int
    kind: str
    p: int = 1
    c: int = 1
    cells: dict = field(default_factory=dict)
    add: tuple = ()
    remove: tuple = ()
    ttl: int | None = None
    before_c: int = 0
    """A "delete range" removes c <= row < before_c."""

    def deletes(self, p, c):
        covered = {"delete": c == self.c, "delete range": self.c <= c < self.before_c}
        covered |= {"row ttl": c == self.c, "partition ttl": True, "delete partition": True}
        return self.p == p and covered.get(self.kind, False)

    def events(self):
        """The events that capture makes of the rows that ScyllaDB would log."""
        ticks = f"{microseconds(self.second) * 10 + 0x01B21DD213814000:015x}"
        time = bytes.fromhex(f"{ticks[7:]}{ticks[3:7]}1{ticks[:3]}")
        time += uuid.uuid5(uuid.NAMESPACE_OID, repr(self)).bytes[:8]
        row = {"cdc$time": time, "p": _int(self.p), "c": _int(self.c)}
        if self.kind == "delete range":
            rows = [row | {"cdc$operation": b"\5"}]
            rows.append(row | {"cdc$operation": b"\x08", "c": _int(self.before_c)})
        else:
            row["cdc$operation"] = bytes([_OPERATIONS[self.kind]])
            row["cdc$ttl"] = self.ttl and struct.pack(">q", self.ttl)
            for name, value in self.cells.items():
                row[name] = None if value is None else _serialised(value)
                row[f"cdc$deleted_{name}"] = b"\1" if value is None else None
            row |= {"s": _set(self.add), "cdc$deleted_elements_s": _set(self.remove)}
            rows = [row]
        log = LogRows(TABLE)
        return list(log.events(b"stream", [tuple(map(r.get, log.columns)) for r in rows]))


def random_write(rng):
    kind = rng.choices(
        ["insert", "update", "delete", "delete range", "delete partition"], [6, 12, 2, 1, 0.5]
    )[0]
    c = rng.randint(-2, 2)
    where = {"second": rng.randrange(40), "kind": kind, "p": rng.randrange(3), "c": c}
    if kind.startswith("delete"):
        return Write(**where, before_c=c + rng.randint(1, 3))
    values = {"a": rng.choice([None, -1, 0, 7]), "b": rng.choice([None, "", "x", "y"])}
    return Write(
        **where,
        cells={name: values[name] for name in rng.sample("ab", rng.randint(0, 2))},
        add=tuple(sorted(rng.sample(range(-1, 3), rng.choice([0, 0, 1, 2])))),
        remove=tuple(rng.sample(range(-1, 3), rng.choice([0, 0, 1]))),
        ttl=rng.choice([None, None, None, rng.randint(1, 30)]),
    )


def microseconds(second):
    return (START + second) * 10**6


def moment(second):
    return datetime.fromtimestamp(START, UTC) + timedelta(seconds=second)


def row_at(writes, p, c, now):
    """What `SELECT a, b, s` gives at `now`, or None."""
    past = [w for w in writes if w.second <= now]
    deleted = max((w.second for w in past if w.deletes(p, c)), default=-1)
    mine = [w for w in past if (w.p, w.c) == (p, c) and w.kind in ("insert", "update")]
    mine = [w for w in mine if w.second > deleted]

    def winner(candidates):
        def rank(candidate):
            write, value = candidate
            return write.second, value is None, write.ttl or 0, _serialised(value)

        write, value = max(candidates, key=rank, default=(None, None))
        return None if write and write.ttl and write.second + write.ttl <= now else value

    marker = winner((w, True) for w in mine if w.kind == "insert")
    a, b = (winner((w, w.cells[name]) for w in mine if name in w.cells) for name in "ab")
    members = [
        n
        for n in sorted({n for w in mine for n in w.add})
        if winner((w, None if n in w.remove else True) for w in mine if n in w.add + w.remove)
    ]
    row = (a, b, members or None)
    return row if marker or row != (None, None, None) else None


def history(writes, until):
    """{(p, c): [(valid from, valid to, row or None), ...]}"""
    found = {}
    for key in {(w.p, w.c) for w in writes if w.kind in ("insert", "update")}:
        changes = [(None, None)]
        for second in range(until + 1):
            if (row := row_at(writes, *key, second)) != changes[-1][1]:
                changes.append((moment(second), row))
        ends = [start for start, _ in changes[2:]] + [None]
        if versions := [(s, end, row) for (s, row), end in zip(changes[1:], ends, strict=False)]:
            found[key] = versions
    return found


def _int(number):
    return struct.pack(">i", number)


def _serialised(value):
    return value.encode() if isinstance(value, str) else _int(value or 0)


def _set(members):
    return _int(len(members)) + b"".join(_int(4) + _int(n) for n in members) if members else None
