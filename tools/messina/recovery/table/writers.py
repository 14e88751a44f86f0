"""Noticing writes to tables that are about to be emptied."""

import time
from collections.abc import Collection, Sequence

from messina.backup.cluster.leader import Leader
from messina.backup.cluster.orders import CountWrites, WriteCounts
from messina.backup.repository.catalog import TableRef
from messina.core.errors import MessinaError

_SHORTEST_WATCH_SECONDS = 2.0


class WriterWatch:
    """Watches from its making on, by each node's count of the writes that it has applied."""

    def __init__(self, leader: Leader, nodes: Collection[str], tables: Sequence[TableRef]) -> None:
        self._leader = leader
        self._orders = dict.fromkeys(nodes if tables else (), CountWrites(tables=tuple(tables)))
        self.warnings: list[str] = []
        self._first = self._counts()
        self._since = time.monotonic()

    def check(self) -> None:
        if not self._first:
            return
        time.sleep(max(self._since + _SHORTEST_WATCH_SECONDS - time.monotonic(), 0))
        counts = self._counts()
        busy = {
            table for (host, table), n in counts.items() if n > self._first.get((host, table), n)
        }
        if busy:
            raise MessinaError(
                f"Something is still writing to {', '.join(sorted(busy))}. Nothing was changed",
                "Stop it and run this again. To leave the writers running, put back only"
                " recovery_keys. If the writes are hints or a repair, or may be lost, set"
                " recovery_ignore_writers (--ignore-writers).",
            )

    def _counts(self) -> dict[tuple[str, str], int]:
        answers = self._leader.ask(self._orders)
        if answers.failures and not self.warnings:
            error = next(iter(answers.failures.values()))
            self.warnings.append(f"Writers could go unnoticed. {error.cause}")
        return {
            (host, table): count
            for host, result in answers.results.items()
            for table, count in WriteCounts.model_validate(result).by_table.items()
        }
