"""Random tables, random writes to them, and their rows as each database gives them."""

import json
import random
import time

from tests.support.random_types import DURATION, INT, KEY_SCALARS, Nested, nested

_VECTOR = Nested("vector", (INT,))


class RandomTable:
    def __init__(self, seed, operations):
        rng = self._rng = random.Random(seed)
        self.user_types = types = {}
        self.excluded = []

        def key_type():
            return nested(rng, types, 1) if rng.random() < 0.2 else rng.choice(KEY_SCALARS)

        def cell_type():
            if (draw := rng.random()) < 0.5:
                return rng.choice([*KEY_SCALARS, DURATION, _VECTOR])
            return nested(rng, types, 2, frozen=draw < 0.65)

        self.partition = {f"p{i}": key_type() for i in range(rng.randint(0, 2))} | {"n": INT}
        self.clustering = {f"c{i}": key_type() for i in range(rng.choice([0, 1, 2, 2, 3]))}
        self.static = {
            f"s{i}": cell_type() for i in range(rng.randint(0, 2) if self.clustering else 0)
        }
        self.regular = {f"v{i}": cell_type() for i in range(rng.randint(3, 9))}
        self._orders = [f"{name} {rng.choice(['ASC', 'DESC'])}" for name in self.clustering]
        count = operations // (60 if self.clustering else 15) + 5
        self._partitions = [self._key(self.partition) | {"n": str(n // 3)} for n in range(count)]
        self._rows = [self._key(self.clustering) for _ in range(12)]

    @property
    def definition(self):
        columns = self.partition | self.clustering | self.static | self.regular
        spelt = [f"{n} {t.cql}{' STATIC' if n in self.static else ''}" for n, t in columns.items()]
        key = ", ".join([f"({', '.join(self.partition)})", *self.clustering])
        order = f" WITH CLUSTERING ORDER BY ({', '.join(self._orders)})" if self._orders else ""
        return f"({', '.join(spelt)}, PRIMARY KEY ({key})){order}"

    def statement(self, name, ttls):
        """Make it just before it is sent: some take their timestamp from the clock."""
        rng = self._rng
        # Some writes crowd into a few partitions, where they overlap in time.
        partition = rng.choice(self._partitions[: 5 if rng.random() < 0.02 else None])
        tie = f"TIMESTAMP {int(time.time()) * 10**6}"
        if (draw := rng.random()) < 0.01:
            where = _equal(partition | rng.choice(self._rows))
            change = self._assignment(rng.choice(list(self.regular.items())))
            return f"UPDATE {name} SET {change} WHERE {where} IF EXISTS"
        if draw < 0.07:
            writes = (self._write(name, partition, ttls, []) for _ in range(rng.randint(2, 5)))
            return f"BEGIN {rng.choice(['', 'UNLOGGED'])} BATCH {'; '.join(writes)} APPLY BATCH"
        return self._write(name, partition, ttls, [tie] if draw < 0.15 else [])

    def _write(self, name, partition, ttls, options):
        rng = self._rng
        row = partition | rng.choice(self._rows)
        kind = rng.choices(["insert", "update", "static", "cells", "delete"], [30, 45, 8, 7, 10])[0]
        if kind in ("insert", "update", "static") and ttls and rng.random() < 0.2:
            options = [*options, f"TTL {rng.choice(ttls)}"]
        using = f"USING {' AND '.join(options)}" if options else ""
        cells = self.regular | self.static
        if kind == "static" and self.static:
            row, cells = partition, self.static
        chosen = rng.sample(list(cells.items()), rng.randint(1, min(len(cells), 3)))
        if all(column in self.static for column, _ in chosen) and kind != "insert":
            row = partition
        if kind == "insert":
            row |= {column: self._value(of) for column, of in chosen[rng.random() < 0.1 :]}
            return (
                f"INSERT INTO {name} ({', '.join(row)}) VALUES ({', '.join(row.values())}) {using}"
            )
        if kind == "cells":
            return f"DELETE {', '.join(dict(chosen))} FROM {name} {using} WHERE {_equal(row)}"
        if kind == "delete":
            return f"DELETE FROM {name} {using} WHERE {self._rows_to_delete(partition)}"
        changes = ", ".join(map(self._assignment, chosen))
        return f"UPDATE {name} {using} SET {changes} WHERE {_equal(row)}"

    def _rows_to_delete(self, partition):
        rng, names = self._rng, list(self.clustering)
        row, other = rng.choice(self._rows), rng.choice(self._rows)
        fixed = len(names) if rng.random() < 0.6 else rng.randint(0, len(names))
        where = _equal(partition | {name: row[name] for name in names[:fixed]})
        for bound, signs in ((row, (">", ">=")), (other, ("<", "<="))):
            if fixed < len(names) and rng.random() < 0.7:
                where += f" AND {names[fixed]} {rng.choice(signs)} {bound[names[fixed]]}"
        return where

    def _assignment(self, column):
        (name, of), rng = column, self._rng
        if getattr(of, "frozen", True) or rng.random() < 0.25:
            return f"{name} = {self._value(of)}"
        if of.kind == "udt":
            index = rng.randrange(len(of.parts))
            return f"{name}.f{index} = {self._value(of.parts[index])}"
        some = of.literal(rng)
        if of.kind == "map":
            key = of.parts[0].literal(rng)
            ways = [f"{name} = {name} + {some}", f"{name} = {name} - {{{key}}}"]
            return rng.choice([*ways, f"{name}[{key}] = {self._value(of.parts[1])}"])
        ways = [f"{name} + {some}", f"{name} + {some}", f"{name} - {some}"]
        return f"{name} = {rng.choice([*ways, f'{some} + {name}'] if of.kind == 'list' else ways)}"

    def _value(self, of):
        return "null" if self._rng.random() < 0.15 else of.literal(self._rng)

    def _key(self, columns):
        return {name: of.literal(self._rng, in_key=True) for name, of in columns.items()}

    def in_source(self, cql, name, static):
        columns = self._columns(static)
        # Excluded columns too: Cassandra can overlook a row that lives only by one left unasked.
        asked = ", ".join([*columns, *(() if static else self.excluded)])
        rows = cql.execute(f"SELECT {'DISTINCT ' * static}{asked} FROM {name}")
        rows = (row[: len(columns)] for row in rows)
        found = [
            [_spelt(*pair) for pair in zip(columns.values(), row, strict=True)] for row in rows
        ]
        # A partition that lacks this kind of row still shows, with nulls after its key.
        return [
            row
            for row in found
            if any(v is not None for v in row[len(self.partition) :]) or not self.clustering
        ]

    def in_replica(self, query, name, static, where="true"):
        columns = self._columns(static)
        selected = ", ".join(getattr(of, "sql", "{0}").format(n) for n, of in columns.items())
        rows = query(f"SELECT {selected} FROM {name}{'_static' * static} WHERE {where}")
        return [
            [
                _json(v) if isinstance(of, Nested) else v
                for of, v in zip(columns.values(), row, strict=True)
            ]
            for row in rows
        ]

    def _columns(self, static):
        own = self.static if static else self.clustering | self.regular
        return self.partition | {name: of for name, of in own.items() if name not in self.excluded}


def _equal(key):
    return " AND ".join(f"{name} = {value}" for name, value in key.items())


def _spelt(of, value):
    if value is None:
        return None
    return _json(of.in_json(value)) if isinstance(of, Nested) else of.spelt(value)


def _json(value):
    return None if value is None else json.dumps(value, sort_keys=True)
