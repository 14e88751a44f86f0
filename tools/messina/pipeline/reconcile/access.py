"""How a run reads the source, and whom it tells of its progress."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from messina.clients.scylla.cql import Cql
from messina.clients.scylla.raw import RawSession
from messina.pipeline.compare.mirror import Mirror
from messina.pipeline.reconcile.copy import Copy
from messina.pipeline.reconcile.row_pairs import RowPairReader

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

    def pair_reader(self, copy: Copy, mirror: Mirror) -> RowPairReader:
        return RowPairReader(copy, mirror, self._session, self.rate)

    @cached_property
    def _session(self) -> RawSession:
        """A stale node may make a suspect in a scan, but never a verdict or a repair."""
        level = _AT_LEAST_A_QUORUM.get(self.consistency, self.consistency)
        session = RawSession(self.cql, level)
        # A write that was taken at ONE may be on one replica alone, and in the copy.
        return session.at("ALL", or_else=level) if level == "QUORUM" else session
