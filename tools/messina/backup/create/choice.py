"""Which tables and nodes a backup is of."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from messina.backup.create.quorum import has_replicas_in, holds_quorums
from messina.backup.repository.catalog import Catalog
from messina.backup.repository.drafts import Scope
from messina.config.backup import BackupSettings
from messina.core.errors import MessinaError
from messina.model.patterns import Patterns


@dataclass(frozen=True)
class Only:
    """One command's patterns. Each kind, if given, takes the place of the setting's."""

    keyspaces: Sequence[str] = ()
    datacenters: Sequence[str] = ()

    def __bool__(self) -> bool:
        return bool(self.keyspaces or self.datacenters)


AS_CONFIGURED = Only()


def choose(catalog: Catalog, settings: BackupSettings, only: Only) -> tuple[Catalog, Scope]:
    """Return the catalog with only the tables to save, and what becomes of the rest."""
    warnings: list[str] = []

    def chosen(patterns: Patterns, names: Collection[str], kind: str, *, once: bool) -> set[str]:
        found, unmatched = set(filter(patterns.chooses, names)), patterns.unmatched(names)
        problems = [f"The pattern {pattern!r} matches no {kind}" for pattern in unmatched]
        # A setting may name what has been dropped since, and that must not cost the rest a night.
        if (once and problems) or (patterns.written and not found):
            known = ", ".join(sorted({name.split(".")[0] for name in names})) or "none"
            raise MessinaError(
                "; ".join(problems) or f"The patterns leave no {kind} to back up",
                f"Names are case-sensitive. The {'keyspace' if patterns.are_tables else kind}s"
                f" are: {known}.",
            )
        warnings.extend(problems)
        return found

    patterns = Patterns.of_names(only.datacenters or settings.datacenters)
    every = {node.datacenter or "" for node in catalog.nodes.values()}
    datacenters = chosen(patterns, every, "datacenter", once=bool(only.datacenters))
    patterns = Patterns.of_tables(only.keyspaces or settings.keyspaces)
    wanted = chosen(patterns, catalog.tables, "table", once=bool(only.keyspaces))

    others, where = every - datacenters, ", ".join(sorted(datacenters))
    lost: dict[str, str] = {}
    for keyspace in sorted({catalog.tables[n].ref.keyspace for n in wanted}) if others else ():
        tables = {name for name in wanted if catalog.tables[name].ref.keyspace == keyspace}
        if not has_replicas_in(catalog, keyspace, datacenters):
            warnings.append(f"The keyspace {keyspace} is left out, with no replica in {where}")
            wanted -= tables
        elif not holds_quorums(catalog, keyspace, (), others):
            why = (
                f"The nodes of {where} may lack a quorum of {keyspace}: add the other datacenters,"
                f" or exclude the keyspace with !{keyspace}"
            )
            lost |= dict.fromkeys(sorted(tables), why)
    kept = {name: table for name, table in catalog.tables.items() if name in wanted - lost.keys()}
    if catalog.tables and not kept:
        raise MessinaError(
            f"The nodes of {where} hold a quorum of none of the tables", "Choose more datacenters."
        )
    return catalog.model_copy(update={"tables": kept}), Scope(
        is_partial=bool(only),
        left_out=tuple(sorted(catalog.tables.keys() - wanted)),
        left_out_datacenters=tuple(sorted(others)),
        lost=lost,
        warnings=tuple(warnings),
    )
