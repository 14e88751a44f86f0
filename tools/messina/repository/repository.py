"""One cluster's folder in the bucket."""

from collections.abc import Iterable
from datetime import datetime
from urllib.parse import quote

from messina.config.settings import Settings, need
from messina.errors import MessinaError
from messina.repository.documents import D, Document, decode, now
from messina.repository.manifest import Announcement, Blob, Manifest
from messina.repository.objects import Objects
from messina.s3.location import open_store
from messina.s3.store import Store

_DESCRIPTOR = "repository.json"


class Descriptor(Document):
    requires: tuple[str, ...] = ()
    """Features that a program must know to use this repository safely. This one knows none."""


class Repository:
    def __init__(self, store: Store, cluster: str) -> None:
        self.store = store
        self.cluster = cluster
        self.objects = Objects(store)

    @classmethod
    def open(cls, settings: Settings) -> "Repository":
        folder = "clusters/" + quote(settings.cluster_name, safe="")
        repository = cls(open_store(need(settings.backup, "backup"), folder), settings.cluster_name)
        descriptor = repository.read(Descriptor, _DESCRIPTOR)
        if descriptor and descriptor.requires:
            raise MessinaError(
                f"{repository.store.url('')} uses {', '.join(descriptor.requires)}, "
                "which this release does not know",
                "Upgrade Messina here.",
            )
        return repository

    def initialise(self) -> None:
        self.store.put_if(_DESCRIPTOR, Descriptor().encode(), None)

    def read(self, kind: type[D], key: str) -> D | None:
        found = self.store.get(key)
        return decode(kind, found.body, self.store.url(key)) if found else None

    def write(self, key: str, document: Document) -> None:
        self.store.put(key, document.encode())

    def names(self, folder: str) -> list[str]:
        """The names of a folder's documents, last first."""
        files = (key.removeprefix(f"{folder}/") for key in self.store.keys(folder))
        return sorted((f.removesuffix(".json") for f in files if f.endswith(".json")), reverse=True)

    def delete_folder(self, folder: str) -> None:
        for key in list(self.store.keys(folder)):
            self.store.delete(key)

    def backup_ids(self) -> list[str]:
        """Newest first."""
        return self.names("backups")

    def manifest(self, backup_id: str) -> Manifest:
        found = self.read(Manifest, f"backups/{quote(backup_id, safe='')}.json")
        if found is None:
            raise MessinaError(
                f"There is no backup {backup_id!r} in {self.store.url('')}",
                "`messina backup list` shows the ids.",
            )
        return found

    def announce(self, backup_id: str, author: str, blobs: Iterable[Blob], until: datetime) -> None:
        """Claim objects. Do it before looking whether they are stored already."""
        hashes = tuple(sorted({blob.hash for blob in blobs}))
        announcement = Announcement(expires_at=until, hashes=hashes)
        self.write(f"announcements/{backup_id}/{author}.json", announcement)

    def publish(self, manifest: Manifest, announced_until: datetime) -> None:
        if now() >= announced_until:
            raise MessinaError(
                f"Backup {manifest.id} outlasted its claim on the objects, and is not published",
                "Run it again, which sends only what is missing, or raise backup.time_limit.",
            )
        if not self.store.put_if(f"backups/{manifest.id}.json", manifest.encode(), None):
            raise MessinaError(f"Backup {manifest.id} exists already", "Take a new one.")
        self.delete_folder(f"announcements/{manifest.id}")
