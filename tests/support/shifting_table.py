"""A random table whose definition changes, and all that a SELECT and the schema tell of it."""

import itertools
import random
import time
from copy import deepcopy
from dataclasses import dataclass, field, replace

from tests.support.random_tables import RandomTable
from tests.support.random_types import INT, KEY_SCALARS, TEXT, Nested, nested
from tests.support.replication import add_again

_OPTIONS = "comment, gc_grace_seconds, default_time_to_live, bloom_filter_fp_chance"
_TRUNCATION_SECONDS = 2.5  # a write nearer to one could be on either side of it


@dataclass
class State:
    """What the test must know to go on writing, and so what a restore takes back."""

    regular: dict
    dropped: dict = field(default_factory=dict)
    has_view: bool = False
    has_index: bool = False


class ShiftingTable:
    def __init__(self, name, seed):
        self.name, self.rng = name, random.Random(seed)
        self._model, self._numbers = RandomTable(seed, 300), itertools.count()
        self._model.user_types[f"{name}_place"] = "(f0 int)"
        place = Nested("udt", (INT,), f"{name}_place", frozen=self.rng.random() < 0.5)
        self._model.regular |= {"tag": INT, "place": place, "secret": TEXT}
        self.state = State(self._model.regular)
        self.definition, self.user_types = self._model.definition, self._model.user_types

    def saved_state(self):
        return deepcopy(self.state)

    def write(self, cql, count=40):
        self._model.regular = self.state.regular
        for _ in range(count):
            cql.execute(self._model.statement(self.name, (86400,)))

    def add_column(self, cql):
        of = self.rng.choice(KEY_SCALARS)
        while self.rng.random() < 0.4:
            candidate = nested(self.rng, types := {}, 0, frozen=self.rng.random() < 0.5)
            of = of if types else candidate
        name = f"w{next(self._numbers)}"
        cql.execute(f"ALTER TABLE {self.name} ADD {name} {of.cql}")
        self.state.regular[name] = of

    def drop_column(self, cql):
        droppable = [name for name in self.state.regular if name[0] in "ws"]
        if not droppable:
            return self.add_column(cql)
        if self.state.has_view:  # which would forbid it
            self.switch_view(cql)
            time.sleep(1)
        name = self.rng.choice(droppable)
        cql.execute(f"ALTER TABLE {self.name} DROP {name}")
        self.state.dropped[name] = self.state.regular.pop(name)
        return None

    def add_column_again(self, cql):
        if not self.state.dropped:
            return self.add_column(cql)
        name, of = self.state.dropped.popitem()
        add_again(cql, self.name, f"{name} {of.cql}")
        self.state.regular[name] = of
        return None

    def add_field(self, cql):
        place = self.state.regular["place"]
        cql.execute(f"ALTER TYPE {place.name} ADD f{len(place.parts)} text")
        self.state.regular["place"] = replace(place, parts=(*place.parts, TEXT))

    def change_options(self, cql):
        number = next(self._numbers)
        options = [f"comment = 'it''s {number}'", f"gc_grace_seconds = {90_000 + number}"]
        options.append(f"default_time_to_live = {90_000 + number}")
        cql.execute(f"ALTER TABLE {self.name} WITH {self.rng.choice(options)}")

    def switch_index(self, cql):
        index = f"{self.name}_by_tag"
        made = f"CREATE INDEX {index} ON {self.name} (tag)"
        cql.execute(f"DROP INDEX {index}" if self.state.has_index else made)
        self.state.has_index = not self.state.has_index

    def switch_view(self, cql):
        key, view = ["tag", *self._model.partition, *self._model.clustering], f"{self.name}_view"
        made = (
            f"CREATE MATERIALIZED VIEW {view} AS SELECT {', '.join(key)} FROM {self.name}"
            f" WHERE {' AND '.join(f'{name} IS NOT NULL' for name in key)}"
            f" PRIMARY KEY ({', '.join(key)})"
        )
        cql.execute(f"DROP MATERIALIZED VIEW {view}" if self.state.has_view else made)
        self.state.has_view = not self.state.has_view

    def truncate(self, cql):
        time.sleep(_TRUNCATION_SECONDS)
        cql.execute(f"TRUNCATE {self.name}")
        time.sleep(_TRUNCATION_SECONDS)

    def drop(self, cql):
        cql.execute(f"DROP MATERIALIZED VIEW IF EXISTS {self.name}_view")
        cql.execute(f"DROP TABLE {self.name}")


def look_at(cql, table):
    def schema(columns, source, name_column="table_name"):
        query = f"SELECT {name_column}, {columns} FROM system_schema.{source}"
        rows = cql.execute(f"{query} WHERE keyspace_name = %s", [cql.keyspace])
        return sorted(tuple(map(repr, rest)) for name, *rest in rows if name == table)

    place = "SELECT field_names FROM system_schema.types WHERE keyspace_name = %s"
    return {
        "rows": [_plain(row) for row in cql.execute(f"SELECT * FROM {table}")],
        "columns": schema("column_name, type, kind, position, clustering_order", "columns"),
        "options": schema(_OPTIONS, "tables"),
        "indexes": schema("index_name, options", "indexes"),
        "views": schema("view_name, where_clause", "views", "base_table_name"),
        "fields": list(
            cql.execute(f"{place} AND type_name = %s", [cql.keyspace, f"{table}_place"])
        ),
    }


def _plain(value):
    """Comparable though it is NaN, and though a user type has since gained a field."""
    if hasattr(value, "_fields"):
        return {name: _plain(v) for name, v in value._asdict().items() if v is not None}
    if hasattr(value, "items"):
        return [(_plain(key), _plain(item)) for key, item in value.items()]
    if hasattr(value, "__iter__") and not isinstance(value, str | bytes):
        return list(map(_plain, value))
    return repr(value)
