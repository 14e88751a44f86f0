"""Restarting the sink's failed tasks, which Connect never does by itself."""

from messina.errors import MessinaError
from messina.kafka import names
from messina.kafka.connect import Connect
from messina.model.names import TableName


def heal(connect: Connect, table: TableName) -> bool:
    """Restart what failed, and raise its cause. With nothing to do, return False."""
    name = names.sink(table)
    status = connect.status(name)
    if status is None:
        raise MessinaError(f"Connect has no connector {name}", "Run site.yml --tags tables.")
    if status.failures:
        connect.restart_failed(name)
        raise MessinaError(f"The sink failed and was restarted: {status.failures[0]}")
    return False
