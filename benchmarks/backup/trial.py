"""One tool's turn: a first backup to an empty bucket, then more with nothing changed."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from benchmarks.backup import table
from benchmarks.backup.bucket import Bucket
from benchmarks.backup.node import Node
from benchmarks.programs import Run
from messina.core.errors import DataError


class Tool(Protocol):
    def back_up(self) -> Run: ...

    def verify(self) -> int:
        """Raise unless the latest backup is whole. Return how many of the table's bytes it has."""


Opener = Callable[[Node, Bucket], Tool]
"""Sets a tool up for a bucket, knowing nothing of any earlier backup."""


@dataclass(frozen=True)
class Trial:
    first: Run
    unchanged: list[Run]


def run(node: Node, opener: Opener, repeats: int) -> Trial:
    files = table.files(node)
    with Bucket(node.lab).created() as bucket:
        tool = opener(node, bucket)
        first = tool.back_up()
        stored = bucket.sizes()
        unchanged = [tool.back_up() for _ in range(repeats)]
        if tool.verify() != sum(files.values()):
            raise DataError("A backup does not list all of the table's files")
    # Small components can be equal, and then be stored once.
    if sum(stored.values()) < sum(size for path, size in files.items() if path.endswith("Data.db")):
        raise DataError("A first backup lacks some of the table's data")
    if table.files(node) != files:
        raise DataError("The table's files changed during a trial")
    return Trial(first, unchanged)
