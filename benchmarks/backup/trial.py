"""One tool's turn: a first backup to an empty bucket, then more with nothing changed."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from benchmarks.backup import table
from benchmarks.backup.bucket import Bucket, keys
from benchmarks.backup.node import DIRECTORY, Node
from benchmarks.programs import Run
from messina.core.errors import DataError
from messina_lab import s3

_BARE = f"{DIRECTORY}/bare_puts.py"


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


def bare_seconds(node: Node) -> float:
    """What the store takes to receive the table's files, as many at a time as Messina sends."""
    files, (access_key, secret_key) = table.files(node), keys(node.lab)
    node.write(_BARE, Path(__file__).with_name("bare.py").read_text())
    client = {
        "endpoint_url": s3.endpoint(node.lab),
        "region_name": s3.REGION,
        "aws_access_key_id": access_key,
        "aws_secret_access_key": secret_key,
    }
    with Bucket(node.lab).created() as bucket:
        largest_first = sorted(files, key=lambda path: -files[path])
        job = json.dumps({"client": client, "bucket": bucket.name, "files": largest_first})
        node.run("sync")
        seconds = float(node.run("/opt/messina/venv/bin/python", _BARE, stdin=job.encode()))
        if sum(bucket.sizes().values()) != sum(files.values()):
            raise DataError("The bare PUTs left out some of the table's data")
    return seconds
