"""Apply each statement of an inventory's CQL files once."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from cassandra import AlreadyExists, ConsistencyLevel
from cassandra.query import SimpleStatement

from messina.clients.scylla.cql import Cql, CqlRefusedError
from messina.config.services import ScyllaSettings
from messina.core.errors import MessinaError
from messina.model import clock
from messina.model.names import TableName
from messina.provision.change import Change
from messina.provision.scylla import cql_plan, login
from messina.provision.scylla.cql_ledger import FIRST_LEDGER, LEDGER, Entry, Ledger
from messina.provision.scylla.cql_statement import Statement
from messina.provision.tables.restoring import Restoring, Warn

_STATEMENT_SECONDS = 300
_EXISTS = re.compile("already exists|conflicts with an existing column")
_Pending = Sequence[tuple[Statement, Entry | None]]


def apply(
    settings: ScyllaSettings,
    files: Sequence[tuple[str, str]],
    restoring: Callable[[], Restoring] = Restoring,
    warn: Warn = print,
    *,
    check: bool,
    hash_key: str | None = None,
) -> Change:
    """Run, in order, the statements of `files` (path and text) that have not run before."""
    scripts, restores = cql_plan.read(files), restoring()
    with Cql(settings) as cql:
        ledger = Ledger(cql)
        plan = cql_plan.Plan(scripts, ledger.read(), hash_key)
        held = _held(cql, (statement for statement, _ in plan.pending), restores)
        if held.keys() & {LEDGER, FIRST_LEDGER}:
            without_waiting(plan.pending, held, warn)
            return Change({"applied": []}, {"applied": []})
        times = (restores.restored_at.get(table.dotted) for table in (LEDGER, FIRST_LEDGER))
        if doubts := plan.after_restore(max(filter(None, times), default=None)):
            # This run may be the end of a recovery, which must go on. The next one refuses.
            plan = cql_plan.Plan(scripts, [*plan.entries, *doubts], hash_key)
            why = "It may have run since the backup that its record was restored from."
            pending = _before_any_change_of_rows(plan.pending, why, warn)
        else:
            plan.refuse_repeats()
            _refuse_edited_passwords(cql, settings, scripts, plan.pending)
            pending = plan.pending
            if restores.doubt and restores.is_set_up:
                why = f"Its record may have been restored: {restores.doubt}"
                pending = _before_any_change_of_rows(pending, why, warn)
        pending = without_waiting(pending, held, warn)
        if not check and (pending or ledger.differs_from(plan.entries)):
            ledger.store(plan.entries)
            _run_all(settings, ledger, plan, pending)
    applied = [f"{statement.place}: {statement.summary}" for statement, _ in pending]
    return Change({"applied": []}, {"applied": applied})


def _before_any_change_of_rows(pending: _Pending, why: str, warn: Warn) -> _Pending:
    for count, (statement, _) in enumerate(pending):
        if statement.changes_rows:
            warn(f"{statement.place} waits for a later run, with all after it. {why}")
            return pending[:count]
    return pending


def _held(cql: Cql, statements: Iterable[Statement], restoring: Restoring) -> dict[TableName, str]:
    named = {LEDGER, FIRST_LEDGER, *(name for found in statements for name in found.relations)}
    # A host's first run must apply the files, whatever options the tables have.
    suspects = {name: restoring.suspicion(cql, name) for name in named if restoring.is_set_up}
    return {name: why for name, why in suspects.items() if why} | restoring.reasons


def without_waiting(pending: _Pending, held: Mapping[TableName, str], warn: Warn) -> _Pending:
    """A statement waits if it names a `held` table, or one that a waiting statement names."""
    held, ready = dict(held), []
    for statement, begun in pending:
        # While the ledger is half restored, statements that have run seem not to have.
        named = (LEDGER, FIRST_LEDGER, *statement.relations)
        if why := next((held[name] for name in named if name in held), None):
            held = dict.fromkeys(statement.relations, why) | held
            warn(f"{statement.place} waits for a later run. {why}")
        else:
            ready.append((statement, begun))
    return ready


def _refuse_edited_passwords(
    cql: Cql, admin: ScyllaSettings, scripts: cql_plan.Scripts, pending: _Pending
) -> None:
    """The record cannot show such an edit, so each role's last password is tried."""
    statements = (statement for script in scripts.values() for statement in script)
    last = {s.subject: s for s in statements if s.secrets or s.destroys}
    waiting = [statement for statement, _ in pending]
    given = {
        subject.name: statement
        for subject, statement in last.items()
        if subject and statement.password and statement not in waiting
    }
    for role, _, may_log_in, *_ in cql.execute("LIST ROLES") if given else ():
        statement = given.get(role)
        if statement and may_log_in and not login.logs_in(admin, role, statement.password or ""):
            raise MessinaError(
                f"{role} cannot log in with the password of {statement.place}, which has run and"
                " will not run again",
                "To set that password, append an ALTER ROLE. To keep the role's present password,"
                " take the statement out; nothing was applied.",
            )


def _run_all(
    settings: ScyllaSettings, ledger: Ledger, plan: cql_plan.Plan, pending: _Pending
) -> None:
    # A session cannot take back a USE, so each keyspace gets a new one.
    for _, run in groupby(pending, lambda pair: pair[0].keyspace):
        with Cql(settings) as session:
            for statement, begun in run:
                _run(
                    session,
                    ledger,
                    statement,
                    plan.entry_for(statement, begun),
                    resumed=bool(begun),
                )


def _run(cql: Cql, ledger: Ledger, statement: Statement, entry: Entry, *, resumed: bool) -> None:
    ledger.save(entry)
    levels = ConsistencyLevel.name_to_value
    query = SimpleStatement(
        statement.text,
        consistency_level=levels[statement.consistency],
        serial_consistency_level=levels[statement.serial_consistency],
    )
    try:
        if statement.keyspace and not cql.session.keyspace:
            cql.execute(f"USE {statement.keyspace}")
        cql.execute(query, timeout=_STATEMENT_SECONDS)
    except CqlRefusedError as error:
        exists = isinstance(error.__cause__, AlreadyExists) or bool(_EXISTS.search(error.cause))
        # A run that died between creating something and recording it has done the work.
        if not (exists and resumed):
            ledger.forget(entry)
            raise MessinaError(_cause(statement, error), _hint(exists)) from None
    except MessinaError as error:
        raise type(error)(_cause(statement, error), error.hint) from error
    ledger.save(replace(entry, applied_at=clock.as_datetime(clock.now())))


def _cause(statement: Statement, error: MessinaError) -> str:
    """A syntax error quotes the words around it."""
    cause = error.cause
    for secret in filter(None, (literal.strip("'$") for literal in statement.secrets)):
        cause = cause.replace(secret, "(hidden)")
    return f"{statement.place}: {cause}"


def _hint(exists: bool) -> str:
    if exists:
        return (
            "Write IF NOT EXISTS to accept the existing object as it is. To change the object,"
            " append an ALTER."
        )
    return "Correct the statement and run again; those before it will not be repeated."
