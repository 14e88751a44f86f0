"""The peak memory of each job that keeps a repository, in a process of its own.

Memory depends on the longest file list, and should not on anything else. So one node and one table
are run at their real size, and the growth with ten times as many is measured on smaller ones. The
figure for the whole fleet is extrapolated: it is the product of the two.
"""

import json
import sys
import tempfile
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

from benchmarks.fleet.cluster import SETTINGS, Fleet, repository_in
from benchmarks.fleet.store import CountingStore
from benchmarks.programs import measure
from benchmarks.result import Result, at_most
from messina.backup.copying import Copier
from messina.backup.repository import claims
from messina.backup.repository.documents import new_id
from messina.backup.repository.manifest import FileList
from messina.backup.repository.repository import Repository
from messina.backup.repository.uploader import Uploader
from messina.backup.retention.prune import prune
from messina.backup.spans import Holdings
from messina.backup.verify import Depth, check_uploads, verify
from messina.core.errors import DataError

_MOST_MEGABYTES, _MOST_GROWTH = 500, 1.25
_ONE_REAL_NODE = Fleet(nodes=1, tables=1)
_LARGE = Fleet(files=10_000, new_files=1000, event_files=600)
_SMALL = replace(_LARGE, nodes=3, tables=10)
_KEEP_ONE = SETTINGS.model_copy(
    update={"keep_at_least": 1} | {f"keep_{n}": 0 for n in ("all", "daily", "weekly", "monthly")}
)
_LARGEST_FILE = 60
"""Every made-up file is smaller, and every document larger."""


def _back_up(fleet: Fleet, repository: Repository) -> None:
    """One node's upload of the files that it has hashed, and the leader's check of all nodes."""
    objects, host = repository.objects, fleet.hosts[0]
    uploader = Uploader(repository, claims.begin(repository, new_id(), 3600), host)
    blobs = uploader.store(fleet.sources(objects, host, fleet.nights))
    listed = FileList(tables={name: {} for name in fleet.table_names})
    for table, name, _, body in fleet.files_of(host, fleet.nights):
        listed.tables[table][name] = (blobs[objects.identify([body])],)
    files = uploader.store_document(listed)
    shares = repository.manifest(repository.backup_ids()[0]).shares
    lists = {other: share.files for other, share in shares.items()} | {host: files}
    _expect(len(uploader.sent) == fleet.new_files and not check_uploads(repository, lists))


def _verify(depth: Depth, fleet: Fleet, repository: Repository) -> None:
    found = verify(repository, repository.manifest(repository.backup_ids()[0]), depth)
    _expect(not found.problems and found.objects - found.event_files == fleet.nodes * fleet.files)


def _prune(fleet: Fleet, repository: Repository) -> None:
    _expect(prune(repository, _KEEP_ONE, lambda: None).objects > fleet.nodes * fleet.new_files)


def _copy(_: Fleet, repository: Repository) -> None:
    copy = repository_in(repository.store.within("far"))
    _expect(bool(Copier(repository, _KEEP_ONE, lambda _: None).update_second_copy(copy)))


def _lose_every_file(_: Fleet, repository: Repository) -> None:
    """A verification records the damage, and an agent reads it."""
    stored = repository.store.entries("objects")
    repository.delete(key for key, size in stored if size <= _LARGEST_FILE)
    verify(repository, repository.manifest(repository.backup_ids()[0]), "size")
    _expect(bool(Holdings.read(repository).damaged_tables))


JOBS: dict[str, Callable[[Fleet, Repository], None]] = {
    "backup": _back_up,
    "verify": partial(_verify, "size"),
    "verify_deep": partial(_verify, "bytes"),
    "prune": _prune,
    "copy": _copy,
    "damage": _lose_every_file,
}


def peaks(fleet: Fleet) -> dict[str, float]:
    """In megabytes. The jobs follow each other in one store."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as directory:
        fleet.fill(CountingStore.open(path := Path(directory, "store")))
        command = sys.executable, "-m", __name__, path, json.dumps(asdict(fleet))
        return {job: measure(*command, job).megabytes for job in JOBS}


def run() -> list[Result]:
    node, small, large = peaks(_ONE_REAL_NODE), peaks(_SMALL), peaks(_LARGE)
    growth = {job: large[job] / small[job] for job in JOBS}
    fleet = {f"extrapolated_{job}": node[job] * max(growth[job], 1) for job in JOBS}
    one_node = {f"one_node_{job}": node[job] for job in JOBS}
    sizes = {f"small_{job}": small[job] for job in JOBS} | {f"large_{j}": large[j] for j in JOBS}
    return [
        at_most("fleet_memory", _MOST_MEGABYTES, max(fleet.values()), **fleet, **one_node),
        at_most("fleet_memory_growth", _MOST_GROWTH, max(growth.values()), **sizes),
    ]


def _expect(is_right: bool) -> None:
    if not is_right:
        raise DataError("The job did not do all its work, so its memory says nothing")


def _main(path: str, fleet: str, job: str) -> None:
    JOBS[job](Fleet(**json.loads(fleet)), repository_in(CountingStore.open(Path(path))))


if __name__ == "__main__":
    _main(*sys.argv[1:])
