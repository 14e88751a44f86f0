"""A made-up cluster's repository. Each file holds its own name, so every hash is a real one."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from benchmarks.fleet.store import CountingStore
from messina.backup.repository.catalog import Catalog
from messina.backup.repository.documents import id_at, now
from messina.backup.repository.event_index import PAGE_FILES, EventIndex, IndexPage, Listed, Span
from messina.backup.repository.keyring import Keyring
from messina.backup.repository.manifest import (
    Blob,
    FileList,
    Fingerprint,
    LocalSnapshot,
    Manifest,
    Share,
    size_of,
)
from messina.backup.repository.objects import Objects
from messina.backup.repository.repository import Repository, manifest_key
from messina.clients.s3.store import Source, Store
from messina.config.backup import BackupSettings
from messina.model import clock
from messina.model.hash_key import HashKey

SETTINGS = BackupSettings(repository="s3://counted")
_CATALOG = Catalog(statements=(), replication={}, tables={}, skipped=(), nodes={})


def repository_in(store: Store, settings: BackupSettings = SETTINGS) -> Repository:
    return Repository(store, "fleet", Keyring(store, settings), settings, HashKey(""))


@dataclass(frozen=True)
class Fleet:
    nodes: int = 30
    tables: int = 100
    files: int = 100_000
    """On each node."""
    new_files: int = 10_000
    """How many of those each night replaces."""
    nights: int = 2
    """The backups that there are. The last, number `nights - 1`, was a day ago."""
    event_files: int = 365 * 24 * 60
    """Of each table, a minute apart."""

    @property
    def hosts(self) -> list[str]:
        return [f"node-{number}" for number in range(self.nodes)]

    @property
    def table_names(self) -> list[str]:
        return [f"fleet.table_{number}" for number in range(self.tables)]

    def fill(self, store: CountingStore) -> Repository:
        """Write the backups and the events straight into the store, and count nothing."""
        repository, today = repository_in(store), now()
        nights = [today - timedelta(days=self.nights - night) for night in range(self.nights)]
        for night, at in enumerate(nights):
            shares = {h: self._share(store, repository, h, nights, night) for h in self.hosts}
            catalog = repository.objects.put_bytes(_CATALOG.encode(), id_at(at))
            manifest = Manifest(
                id=id_at(at),
                attempt=id_at(at),
                cluster=repository.cluster,
                status="complete",
                started_at=at,
                snapshot_ended_at=at,
                finished_at=at,
                spread_seconds=0,
                catalog=catalog,
                shares=shares,
            )
            repository.write(manifest_key(manifest.id), manifest)
        for table in self.table_names if self.event_files else ():
            self._archive(store, EventIndex.read(repository, table), today)
        store.requests.clear()
        store.traffic.clear()
        return repository

    def sources(self, objects: Objects, host: str, night: int) -> dict[Fingerprint, Source]:
        """What the node gives to an `Uploader`. The night that is yet to come is `nights`."""
        bodies = (body for *_, body in self.files_of(host, night))
        return {objects.identify([body]): partial(iter, [body]) for body in bodies}

    def files_of(self, host: str, night: int) -> Iterator[tuple[str, str, int, bytes]]:
        """Each file's table, its name, the night of its first backup, and its content."""
        tables, first = self.table_names, night * self.new_files
        for number in range(first, first + self.files):
            name = f"me-3gxy_0abc_{number:013}-big-Data.db"
            since = 0 if number < self.files else (number - self.files) // self.new_files + 1
            yield tables[number % self.tables], name, since, f"{host} {name}".encode()

    def _share(
        self,
        store: CountingStore,
        repository: Repository,
        host: str,
        nights: list[datetime],
        night: int,
    ) -> Share:
        objects, origins, new = repository.objects, list(map(id_at, nights)), []
        tables: dict[str, dict[str, tuple[Blob, ...]]] = {name: {} for name in self.table_names}
        for table, name, since, body in self.files_of(host, night):
            blob = objects.identify([body]).stored_by(origins[since])
            tables[table][name] = (blob,)
            new += [(objects.key(blob), body)] if since == night else []
        store.fill(sorted(new))
        return Share(
            files=objects.put_bytes(FileList(tables=tables).encode(), origins[night]),
            table_bytes={name: sum(map(size_of, files.values())) for name, files in tables.items()},
            bytes_sent=0,
            address=host,
            scylla_version="2026.1",
            snapshot=LocalSnapshot(tag="x", started_at=nights[night], finished_at=nights[night]),
        )

    def _archive(self, store: CountingStore, index: EventIndex, until: datetime) -> None:
        objects, began = index.objects, until - timedelta(minutes=self.event_files)
        for first in range(0, self.event_files, PAGE_FILES):
            files, bodies = [], []
            for number in range(first, min(first + PAGE_FILES, self.event_files)):
                moment, body = began + timedelta(minutes=number), b"%d" % number
                blob = objects.identify([body]).stored_by(id_at(moment))
                at = clock.from_datetime(moment)
                files.append(Listed(blob=blob, sequence=at, oldest=at, newest=at, events=1))
                bodies.append((objects.key(blob), body))
            store.fill(bodies)
            index.change(files=tuple(files), sequence=files[-1].sequence)
            if len(files) == PAGE_FILES:
                blob = objects.put_bytes(IndexPage(files=tuple(files)).encode(), blob.origin)
                whole = {"blob": blob, "oldest": files[0].oldest, "events": len(files)}
                page = files[-1].model_copy(update=whole)
                index.change(pages=(*index.head.pages, page), files=())
        index.change(created=id_at(began), archived_at=until)
        index.cover([Span(start=clock.from_datetime(began), end=clock.from_datetime(until))])
        index.commit()
