"""What a lost cluster needs besides its tables: keyspaces that fit it, roles and the rest."""

from collections import Counter
from collections.abc import Collection, Mapping

from cassandra.encoder import Encoder

from messina.backup.repository.catalog import Catalog, Statement
from messina.clients.scylla.cql import Cql, CqlRefusedError
from messina.core.errors import MessinaError
from messina.model.cql_text import split_statements, with_option, without_options
from messina.model.names import spell

ROLES = ("role", "grant_role", "service_level", "service_level_attachment")
SCHEMA = ("keyspace", "type", "function", "aggregate")
THE_REST = (*SCHEMA, "grant_permission")


def fitted_replication(keyspace: str, saved: Catalog, live: Catalog) -> dict[str, str]:
    """No more replicas than there are nodes, or no quorum could ever be reached."""
    nodes = Counter(node.datacenter for node in live.nodes.values())
    fitted = dict(saved.replication[keyspace])
    for place, factor in fitted.items():
        if not factor.isdigit():
            continue
        most = len(live.nodes) if place == "replication_factor" else nodes[place]
        if int(factor) and not most:
            raise MessinaError(
                f"{spell(keyspace)} has replicas in {place}, a datacenter that the cluster lacks",
                "Give the nodes that scylla_datacenter, or create the keyspace yourself first.",
            )
        fitted[place] = str(min(int(factor), most))
    return fitted


def relocated(saved: Catalog, live: Catalog) -> Catalog:
    """Another cluster's keyspaces, with only the datacenters that this one has.

    One that would be left with no replica gets its highest factor in each datacenter here.
    """
    here = sorted({node.datacenter for node in live.nodes.values() if node.datacenter})
    moved = {}
    for keyspace, options in saved.replication.items():
        factors = {place: int(n) for place, n in options.items() if n.isdigit()}
        if lacking := factors.keys() - {*here, "replication_factor"}:
            moved[keyspace] = {key: value for key, value in options.items() if key not in lacking}
            if not any(factors[place] for place in factors.keys() - lacking):
                moved[keyspace] |= dict.fromkeys(here, str(max(factors.values())))

    def rewritten(row: Statement) -> Statement:
        if row.type != "keyspace" or row.name not in moved:
            return row
        text = with_option(split_statements(row.cql)[0], "replication", _literal(moved[row.name]))
        return row.model_copy(update={"cql": f"{text};"})

    statements = tuple(map(rewritten, saved.statements))
    replication = saved.replication | moved
    return saved.model_copy(update={"statements": statements, "replication": replication})


def fitted_keyspace(row: Statement, saved: Catalog, live: Catalog) -> Statement:
    if row.name not in saved.replication:
        return row
    text = split_statements(row.cql)[0]
    # DESCRIBE may list racks where the saved replication has only their number.
    names_lost_racks = "[" in text and not _racks(saved) <= _racks(live)
    fitted = fitted_replication(row.name, saved, live)
    if fitted != saved.replication[row.name] or names_lost_racks:
        text = with_option(text, "replication", _literal(fitted))
    # Where tablets are off, DESCRIBE does not say so, and this cluster may have them on.
    if not saved.uses_tablets(row.name) and "'enabled': false" not in text:
        text = with_option(text, "tablets", "{'enabled': false}")
    return row.model_copy(update={"cql": f"{text};"})


def _fitted(row: Statement, saved: Catalog, live: Catalog) -> Statement:
    if row.type == "keyspace":
        return fitted_keyspace(row, saved, live)
    if row.type == "role" and not live.release.takes_hashed_passwords:
        return row.model_copy(update={"cql": without_options(row.cql, ("hashed",))})
    return row


def replication_warnings(
    keyspace: str, original: Mapping[str, str], saved: Catalog, live: Catalog
) -> list[str]:
    if (fitted := fitted_replication(keyspace, saved, live)) == original:
        return []
    if fitted.keys() != original.keys():
        return [f"The datacenters here are others, so {spell(keyspace)} gets {_literal(fitted)}."]
    return [f"There are too few nodes for {spell(keyspace)}, so it gets {_literal(fitted)}."]


def missing(saved: Catalog, live: Catalog, kinds: Collection[str]) -> list[Statement]:
    """Whatever exists stays as it is: the inventory's passwords above all."""

    def identity(row: Statement) -> tuple[object, ...]:
        is_named = row.type in ("role", "keyspace", "type", "service_level")
        return row.type, row.keyspace, row.name if is_named else row.cql

    present = set(map(identity, live.statements))
    return [
        _fitted(row, saved, live)
        for row in saved.statements
        if row.type in kinds and identity(row) not in present
    ]


def create(cql: Cql, rows: Collection[Statement]) -> list[str]:
    """Return warnings."""
    warnings = []
    for row in rows:
        try:
            for statement in split_statements(row.cql):
                cql.execute(statement)
        except CqlRefusedError as error:
            why = "" if row.type == "role" else f" {error.cause}"  # that could quote a hash
            warnings.append(f"The backup's {row.type} {row.name} was not put back.{why}")
    logins = [row for row in rows if row.type == "role" and "LOGIN = true" in row.cql]
    if names := [row.name for row in logins if "HASHED PASSWORD" not in row.cql]:
        warnings.append(
            f"Use ALTER ROLE to set the passwords of {', '.join(names)}. Only an encrypted backup"
            " keeps passwords, and only ScyllaDB 2025.1 or later takes them back."
        )
    return warnings


def _racks(catalog: Catalog) -> set[tuple[str | None, str | None]]:
    return {(node.datacenter, node.rack) for node in catalog.nodes.values()}


def _literal(options: Mapping[str, str]) -> str:
    return str(Encoder().cql_encode_all_types(dict(options)))
