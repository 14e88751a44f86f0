"""Reconciling a real PostgreSQL table with rows that a test keeps in a dict, in place of ScyllaDB.

`tests/lab/reconcile` has the same commands on a real source.
"""

import itertools
from contextlib import nullcontext
from types import SimpleNamespace

from tests.support.promoting import table_of
from tests.support.type_matrix import encode

from messina.clients.scylla.pages import Page
from messina.config.services import ScyllaSettings
from messina.config.settings import Settings
from messina.model.row_keys import row_key_of, token_of
from messina.pipeline.compare.cells import frame
from messina.pipeline.reconcile import access, commands, run
from messina.pipeline.reconcile.foreign import Against
from messina.pipeline.reconcile.repair import Consent
from messina.pipeline.reconcile.scope import Scope

_numbers = itertools.count()


class _Query:
    def __init__(self, pair, statement):
        self._pair, self._is_scan = pair, "token(" in statement
        self._selected = statement.removeprefix("SELECT ").partition(" FROM ")[0].split(", ")

    def _rows(self, wanted):
        table = self._pair.table
        places = {f'"{column.name}"': n for n, column in enumerate(table.columns)}
        for row_key, row in sorted(self._pair.source.items()):
            if wanted(row_key):
                yield tuple(row[places[s]] if s in places else None for s in self._selected)

    def pages(self, values):
        if self._is_scan:
            first, last = (int.from_bytes(value, "big", signed=True) for value in values)
            yield list(self._rows(lambda row_key: first <= token_of(row_key) <= last))
        else:
            prefix = row_key_of(self._pair.table, values)
            yield list(self._rows(lambda row_key: row_key.startswith(prefix)))

    def each(self, keys, _):
        self._pair.on_read()
        return (next(self.pages(key)) for key in keys)

    def page(self, values, _):
        rows = next(self.pages(values))
        return Page(len(rows), b"".join(map(frame, rows)), None)


class Pair:
    """`columns` are as `table_of` takes them. In SQL, `{t}` is the other tool's table."""

    def __init__(self, monkeypatch, db, postgres, columns, in_sql):
        self.db, self.postgres = db, postgres
        self.table, self.source = table_of(**columns), {}
        self.target = self.against = f"public.t{next(_numbers)}"
        self.on_read = lambda: None
        self.sql(f"CREATE TABLE {{t}} {in_sql}")
        session = SimpleNamespace(prepare=lambda statement, _: _Query(self, statement))
        session.at = lambda *_, **__: session
        nodes = SimpleNamespace(cluster_name="memory", all_hosts=list)
        cql = SimpleNamespace(cluster=SimpleNamespace(metadata=nodes))
        monkeypatch.setattr(commands, "Cql", lambda _: nullcontext(cql))
        monkeypatch.setattr(commands, "read_table", lambda *_: self.table)
        monkeypatch.setattr(access, "RawSession", lambda *_: session)
        monkeypatch.setattr(run, "PageSession", lambda *_: nullcontext(session))

    def put(self, *rows):
        """Into the source."""
        for values in rows:
            row = [encode(c.type, v) for c, v in zip(self.table.columns, values, strict=True)]
            self.source[row_key_of(self.table, row[: len(self.table.primary_key)])] = row

    def sql(self, statement, *values):
        statement = statement.replace("{t}", self.target).replace("{name}", self.target[7:])
        result = self.db.execute(statement, values or None)
        return None if result.description is None else result.fetchall()

    def rows(self, columns="*"):
        return self.sql(f"SELECT {columns} FROM {{t}} ORDER BY 1, {{name}}::text")

    def view(self, query, kind="VIEW"):
        """From now on, the commands are given this."""
        self.against = f"{self.target}_view"
        self.sql(f"CREATE {kind} {self.against} AS {query}")

    def _request(self, keys, told):
        settings = Settings(scylla=ScyllaSettings(hosts=["127.0.0.1"]), postgres=self.postgres)
        against = Against(self.against, 0, **told)
        return commands.ReconcileRequest(settings, [self.table.name], Scope(keys), against)

    def reconcile(self, *keys, **told):
        output = commands.Output(examples=1000)
        return commands.reconcile(self._request(keys, told), output, processes=1)[0]

    def found(self, *keys, **told):
        """Each finding with its key, and then any columns that differ."""
        report = self.reconcile(*keys, **told)
        assert not report.in_flight
        return sorted((e.finding, *e.key.values(), *e.columns) for e in report.examples)

    def repair(self, *, dry_run=False, **told):
        return commands.repair(self._request((), told), Consent(dry_run, max_delete=1))


def outcome(done):
    names = ("inserted", "updated", "deleted", "healed", "skipped", "failed")
    return {name: getattr(done, name) for name in names if getattr(done, name)}
