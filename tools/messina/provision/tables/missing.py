"""Finding, before any change, a listed table that neither exists nor is about to be created."""

from collections.abc import Callable, Sequence

from messina.clients.scylla.cql import Cql
from messina.clients.scylla.schema import NoSuchTableError, read_relation_names
from messina.config.services import ScyllaSettings
from messina.core.errors import MessinaError
from messina.core.spelling import nearest
from messina.model.names import TableName
from messina.provision.scylla import cql_plan
from messina.provision.scylla.cql_ledger import Entry, Ledger
from messina.provision.tables.restoring import Restoring


def refuse(
    tables: Sequence[TableName],
    files: Sequence[tuple[str, str]],
    scylla: ScyllaSettings | None,
    restoring: Callable[[], Restoring] = Restoring,
) -> None:
    """`scylla` is None for a cluster that is still to be installed."""
    scripts = cql_plan.read(files)
    try:
        present, applied = _ask(scylla) if scylla else (set(), [])
    except MessinaError:
        return  # This run may be what starts the nodes. The tables are looked for again after that.
    coming = {statement.created_table for statement, _ in cql_plan.Plan(scripts, applied).pending}
    absent = [table for table in tables if table not in present | coming]
    awaited = restoring().reasons if absent and scylla else {}
    if missing := [str(table) for table in absent if table not in awaited]:
        others = [name for name in (present | coming) - {*tables} if name and not name.is_cdc_log]
        guesses = dict.fromkeys(filter(None, (nearest(t, others, likeness=0.8) for t in missing)))
        question = f"Did you mean {', '.join(guesses)}? " if guesses else ""
        raise NoSuchTableError(
            f"ScyllaDB has no table {', '.join(missing)}, and scylla_cql_files will not create one",
            f"{question}Check the spelling in messina_tables (quote a mixed-case name), restore the"
            " table, or leave it out until it exists.",
        )


def _ask(scylla: ScyllaSettings) -> tuple[set[TableName], list[Entry]]:
    with Cql(scylla) as cql:
        return read_relation_names(cql), Ledger(cql).read()
