"""Which table a node's anti-entropy repair is at.

A repair across a restore's TRUNCATE could bring the removed rows back. So a repair names its table
and then looks at the cluster's lock, and a restore takes that lock and then looks here.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from messina.backup.cluster.node_state import NodeState
from messina.config.backup import NodeSettings
from messina.core.files import lock_if_free, locked
from messina.model.names import TableName

_FILE = "repair.lock"
_LOCK_SECONDS = 10


@contextmanager
def announced(node: NodeSettings, table: TableName) -> Iterator[None]:
    path = NodeState(node.state_directory).file(_FILE)
    with locked(path, _LOCK_SECONDS):
        path.write_text(table.dotted)
        yield


def table_on(node: NodeSettings) -> str | None:
    if not (path := node.state_directory / _FILE).exists():
        return None
    with lock_if_free(path) as is_idle:
        return None if is_idle else path.read_text()
