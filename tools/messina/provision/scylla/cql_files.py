"""Apply each statement of an inventory's CQL files once."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from pathlib import PurePath

from cassandra import AlreadyExists

from messina.clients.scylla.cql import Cql, CqlRefusedError
from messina.config.services import ScyllaSettings
from messina.core.errors import MessinaError
from messina.provision.change import Change
from messina.provision.scylla.cql_ledger import Entry, Ledger
from messina.provision.scylla.cql_script import Statement, split

_STATEMENT_SECONDS = 300


def apply(settings: ScyllaSettings, files: Sequence[tuple[str, str]], *, check: bool) -> Change:
    """Run, in order, the statements of `files` (path and text) that have not run before."""
    statements = read(files)
    with Cql(settings) as cql:
        ledger = Ledger(cql)
        known = ledger.read()
        pending = {entry: s for entry, s in statements.items() if not known.get(entry)}
        if pending and not check:
            ledger.create()
            # A session cannot take back a USE, so each keyspace gets a new one.
            for _, entries in groupby(pending, lambda entry: pending[entry].keyspace):
                with Cql(settings) as session:
                    for entry in entries:
                        _run(session, ledger, entry, pending[entry], resumed=entry in known)
    applied = [f"{statement.place}: {statement.summary}" for statement in pending.values()]
    return Change({"applied": []}, {"applied": applied})


def read(files: Sequence[tuple[str, str]]) -> dict[Entry, Statement]:
    seen: Counter[tuple[str, str]] = Counter()
    entries = {}
    for statement in (s for path, text in files for s in split(path, text)):
        key = (PurePath(statement.path).name, statement.digest)
        seen[key] += 1
        entries[Entry(*key, seen[key])] = statement
    return entries


def _run(cql: Cql, ledger: Ledger, entry: Entry, statement: Statement, *, resumed: bool) -> None:
    ledger.begin(entry)
    try:
        if statement.keyspace and not cql.session.keyspace:
            cql.execute(f"USE {statement.keyspace}")
        cql.execute(statement.text, timeout=_STATEMENT_SECONDS)
    except CqlRefusedError as error:
        exists = isinstance(error.__cause__, AlreadyExists)
        # A run that died between creating something and recording it has done the work.
        if not (exists and resumed):
            ledger.forget(entry)
            raise MessinaError(f"{statement.place}: {error.cause}", _hint(exists)) from error
    except MessinaError as error:
        raise type(error)(f"{statement.place}: {error.cause}", error.hint) from error
    ledger.finish(entry)


def _hint(exists: bool) -> str:
    if exists:
        return "Write IF NOT EXISTS to accept it as it is. To change it, append an ALTER."
    return "Correct the statement and run again; those before it will not be repeated."
