"""Whether Messina is on ScyllaDB's nodes, or has only CQL."""

from messina.config.settings import Settings
from messina.core.errors import MessinaError

WHY_NODES = "Snapshots are taken and loaded on ScyllaDB's nodes, and Messina has only CQL there"


def is_cql_only(settings: Settings) -> bool:
    return bool(settings.scylla and settings.scylla.cql_only)


def takes_backups(settings: Settings) -> bool:
    """Without nodes, a repository holds only seals, erasures and records."""
    return bool(settings.backup) and not is_cql_only(settings)


def need_nodes(settings: Settings) -> None:
    if is_cql_only(settings):
        raise MessinaError(
            WHY_NODES,
            "Use the backups of whoever runs the cluster. See"
            " docs/existing-systems.md#what-needs-the-nodes.",
        )
