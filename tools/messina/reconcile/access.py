"""How a run reads the source, and whom it tells of its progress."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from messina.compare.mirror import Mirror
from messina.reconcile.copy import Copy
from messina.reconcile.looks import Looker
from messina.scylla.cql import Cql
from messina.scylla.raw import RawSession

Watcher = Callable[[str, float, int], None]
"""Is told what is being done, the share of that which is done, and a count of rows."""

_AT_LEAST_A_QUORUM = {"ONE": "QUORUM", "LOCAL_ONE": "LOCAL_QUORUM"}


@dataclass
class Access:
    cql: Cql
    consistency: str = "QUORUM"
    rate: int | None = None
    """Rows a second."""
    watch: Watcher = lambda *_: None

    def looker(self, copy: Copy, mirror: Mirror) -> Looker:
        return Looker(copy, mirror, self._session, self.rate)

    @cached_property
    def _session(self) -> RawSession:
        """A stale node may make a suspect in a scan, but never a verdict or a repair."""
        return RawSession(self.cql, _AT_LEAST_A_QUORUM.get(self.consistency, self.consistency))
