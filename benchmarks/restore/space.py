"""The most of a node's disk that a restore onto empty nodes takes, against the node's share.

The restore's own code runs, on disks of 1.3 shares. ScyllaDB is the model in `made_up`.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.restore.made_up import TABLE, MadeUpCluster
from benchmarks.result import Result, at_most
from messina.backup.repository.repository import Repository
from messina.config.settings import Settings
from messina.core.errors import DataError
from messina.recovery.table import filling, preparation, share
from messina.recovery.table.plan import make_plans
from messina.recovery.table.request import Request

_TARGET = 1.3
_SHARES = (40 * 10**6, 400 * 10**6)
_NODES, _ROWS, _SSTABLES = 3, 3000, 50


def run(_: object = None) -> list[Result]:
    small, large = (_peak(size, replicas=3) for size in _SHARES)
    raw = {"small": small, "large": large, "two_replicas": _peak(_SHARES[1], replicas=2)}
    return [at_most("restore_space", _TARGET, max(raw.values()), **raw)]


def _peak(size: int, replicas: int) -> float:
    with TemporaryDirectory() as directory:
        repository = Repository.open(Settings.model_validate({"backup": {"repository": directory}}))
        row_bytes = size * _NODES // (_ROWS * replicas)
        cluster = MadeUpCluster(Path(directory, "nodes"), _NODES, replicas, row_bytes)
        cluster.publish(repository, _ROWS, _SSTABLES)
        cluster.disk_bytes, cluster.load_seconds = round(_TARGET * size), 0.05
        [plan] = make_plans(
            repository, cluster.catalog(), Request.parse("ks.t", until="backup"), dry_run=True
        )
        with cluster.leading(repository, share.handlers()) as leader:
            staged = preparation.stage(leader, [plan])
            cluster.create(TABLE)
            filling.load(leader, plan, TABLE, staged, "once")
        for node in cluster.nodes.values():
            if sorted(node.rows) != cluster.rows_of(node, _ROWS):
                raise DataError(f"{node.name} does not have its rows")
        return max(node.peak for node in cluster.nodes.values()) / size
