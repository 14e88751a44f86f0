"""How much of a node's disk a restore takes, and the quickest way to load that fits.

A backup holds each row once for each replica, and a load sends all of those copies to one node.
With three replicas that node so gets a whole share, and the repair adds two thirds of one. If
that is too much, the load goes in rounds, and after each a compaction merges the copies.
"""

import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from messina.backup.repository.catalog import Catalog
from messina.backup.repository.manifest import Manifest
from messina.config.backup import NodeSettings
from messina.core.errors import MessinaError
from messina.model.names import TableName
from messina.recovery.table import batches
from messina.recovery.table.batches import Batch
from messina.recovery.table.downloads import staged_bytes
from messina.recovery.table.orders import Growth, Staged, StagedTable

ROUNDS = 5
_BATCHES, _BATCHES_WHEN_TIGHT = 8, 32
_SMALLEST_BATCH, _LARGEST_BATCH = 4 << 20, 16 << 30


def parts_held(catalog: Catalog, replication: Mapping[str, str]) -> dict[str, float]:
    """By host id, the part of a keyspace's rows of which the node has a replica."""
    nodes = Counter(node.datacenter for node in catalog.nodes.values())
    factors = {place: int(factor) for place, factor in replication.items() if factor.isdigit()}

    def part(datacenter: str | None) -> float:
        if datacenter in factors:
            return factors[datacenter or ""] / nodes[datacenter]
        return factors.get("replication_factor", 0) / len(catalog.nodes) if factors else 1

    return {host: min(part(node.datacenter), 1) for host, node in catalog.nodes.items()}


def copies_in(backup: Manifest, saved: Catalog, table: TableName) -> float:
    """How many times its files hold each row. A safety snapshot has no shares, and every node."""
    held = parts_held(saved, saved.replication.get(table.keyspace, {}))
    hosts = [host for host, share in backup.shares.items() if table.dotted in share.table_bytes]
    return sum(held.get(host, 0) for host in hosts or held)


def growth(held: Mapping[str, float], host: str, copies: float) -> Growth:
    """The files hold each row `copies` times. It takes the rows to be spread evenly."""
    loaded = len(held) * held[host] / (sum(held.values()) or 1)
    merged, settled = loaded / max(copies, 1), len(held) * held[host] / max(copies, 1)
    unmerged = loaded + settled - merged
    # A compaction writes its output before it deletes its input.
    in_rounds = max(settled, 2 * merged + loaded / ROUNDS)
    return Growth(settled=settled, unmerged=unmerged, in_rounds=min(in_rounds, unmerged))


def least_bytes(tables: Iterable[tuple[int, Growth]]) -> int:
    """For tables with these shares, loaded one after the other and in rounds."""
    sizes = [(share * of.settled, share * (of.in_rounds - of.settled)) for share, of in tables]
    return round(sum(stays for stays, _ in sizes) + max((passes for _, passes in sizes), default=0))


@dataclass(frozen=True)
class TableLoad:
    """What is left for a node to do for one table."""

    table: StagedTable
    sstables: Sequence[Batch]
    share: int
    present: int
    """The bytes that an interrupted load has put on the node."""


def choose(node: NodeSettings, loads: Sequence[TableLoad]) -> Staged:
    """TRUNCATE frees nothing, because the safety snapshot keeps the old files."""
    staging, data = node.staging_directory, node.data_directory
    staging.mkdir(mode=0o700, parents=True, exist_ok=True)
    is_one_disk = staging.stat().st_dev == data.stat().st_dev
    free = {path: shutil.disk_usage(path).free for path in (data, staging)}
    free[data if is_one_disk else staging] += staged_bytes(node)
    for way in _ways(loads):
        downloads, handed_over = _download_bytes(loads, way)
        rows = _row_bytes(loads, way) + node.min_free_space
        needs = {data: rows + handed_over, staging: downloads}
        if is_one_disk:  # where a file is handed over as a link
            needs = {data: rows + downloads}
        if not (short := [path for path, needed in needs.items() if needed > free[path]]):
            return way
    hint = "Clear old snapshots (`nodetool listsnapshots`), or add space."
    if any(load.table.target for load in loads):
        hint += " The table's present files stay, as the way back: see docs/restore.md#disk-space."
    raise MessinaError(
        f"{short[0]} has {free[short[0]]:,} bytes free, and the restore needs {needs[short[0]]:,}",
        hint,
    )


def _ways(loads: Sequence[TableLoad]) -> Iterator[Staged]:
    """The quickest first, and the one that needs least space last."""
    total = sum(one.size for load in loads for one in load.sstables)
    usual, small = (
        min(max(total // count, _SMALLEST_BATCH), _LARGEST_BATCH)
        for count in (_BATCHES, _BATCHES_WHEN_TIGHT)
    )
    if verified := tuple(load.table.source for load in loads if load.table.verifies):
        yield Staged(kept=verified, batch_bytes=usual)
    yield Staged(batch_bytes=usual)
    yield Staged(batch_bytes=small, in_rounds=True)


def _row_bytes(loads: Sequence[TableLoad], way: Staged) -> int:
    size = least_bytes((load.share, load.table.growth) for load in loads)
    if not way.in_rounds:
        size = round(sum(load.share * load.table.growth.unmerged for load in loads))
    return max(size - sum(load.present for load in loads), 0)


def _download_bytes(loads: Sequence[TableLoad], way: Staged) -> tuple[int, int]:
    """The most that is downloaded at a time, and the most that is handed over."""
    kept = two = one = 0
    for load in loads:
        sizes = sorted(batch.size for batch in batches.joined(load.sstables, way.batch_bytes))
        one = max(one, *sizes[-1:], 0)
        if load.table.source in way.kept:
            kept += sum(sizes)
        else:
            two = max(two, sum(sizes[-2:]))
    return kept + two, one
