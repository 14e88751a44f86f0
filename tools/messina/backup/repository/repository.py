"""One cluster's folder in the bucket."""

import secrets
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path
from urllib.parse import quote

from messina.backup.repository.cipher import SALT_BYTES, ForgedError
from messina.backup.repository.documents import PUT_BACK, D, Document, decode, new_id, now
from messina.backup.repository.keyring import Keyring
from messina.backup.repository.manifest import Manifest
from messina.backup.repository.objects import Objects
from messina.backup.repository.transfers import KEYS_PER_REQUEST, batched, in_parallel
from messina.clients.s3.bucket import BucketStore
from messina.clients.s3.client import connect
from messina.clients.s3.directory import DirectoryStore
from messina.clients.s3.store import DEFAULT_PUT, Content, PutOptions, Store
from messina.config.backup import StoreSettings
from messina.config.settings import Settings, need
from messina.core.errors import DataError, MessinaError
from messina.model.hash_key import HashKey

_ARCHIVES = "archives"


class NoSuchBackupError(MessinaError):
    """It never was, or has been pruned."""


def new_tombstone() -> bytes:
    """Takes the place of a manifest that must not be published any more."""
    return b'{"format": 1, "abandoned": "%s"}\n' % new_id().encode()


TOMBSTONE_BYTES = len(new_tombstone())
"""Far shorter than any manifest, so a listing tells them apart."""


@dataclass(frozen=True)
class Repository:
    store: Store
    cluster: str
    keyring: Keyring
    settings: StoreSettings
    hash_key: HashKey
    month: str | None = None
    """Set in a monthly archive, which is a repository of its own under the same key."""

    @classmethod
    def open(cls, settings: Settings, *, copy: bool = False) -> "Repository":
        backup = need(settings.backup, "backup")
        place = need(settings.backup_copy, "backup_copy") if copy else backup
        store = open_store(place, "clusters/" + quote(settings.cluster_name, safe=""))
        hash_key = HashKey(backup.hash_key.reveal() if backup.hash_key else "")
        return cls(store, settings.cluster_name, Keyring(store, backup), place, hash_key)

    def archive(self, month: str) -> "Repository":
        folder = f"{_ARCHIVES}/{quote(month, safe='')}"
        return replace(self, store=self.store.within(folder), month=month)

    def archives(self) -> list["Repository"]:
        """Newest first."""
        return [self.archive(month) for month in reversed(self.store.folders(_ARCHIVES))]

    @property
    def objects(self) -> Objects:
        return Objects(self.store, self.keyring, "objects")

    @property
    def url(self) -> str:
        return self.store.url("")

    def lock_end(self) -> datetime | None:
        """Until when something that is stored now is to be locked."""
        seconds = self.settings.lock_duration
        return (now() + timedelta(seconds=seconds)).replace(microsecond=0) if seconds else None

    def read(self, kind: type[D], key: str) -> D | None:
        return self.read_versioned(kind, key)[0]

    def read_versioned(self, kind: type[D], key: str) -> tuple[D | None, str | None]:
        found = self.store.get(key)
        return (self._decode(kind, key, found.body), found.version) if found else (None, None)

    def read_folder(self, kind: type[D], folder: str) -> dict[str, D]:
        """The folder's documents by key."""
        documents = {}
        for key, found in self.read_each(kind, folder).items():
            if isinstance(found, DataError):
                raise found
            documents[key] = found
        return documents

    def read_each(self, kind: type[D], folder: str) -> dict[str, D | DataError]:
        """The same, but one that is damaged does not hide the others."""

        def read(key: str) -> D | DataError | None:
            try:
                return self.read(kind, key)
            except DataError as error:
                return error

        keys = [key for key, _ in self.store.entries(folder) if key.endswith(".json")]
        found = zip(keys, in_parallel(read, keys), strict=True)
        return {key: document for key, document in found if document}

    def write(self, key: str, document: Document, put_options: PutOptions = DEFAULT_PUT) -> None:
        self.store.put(key, Content.of(self._seal(key, document)), put_options)

    def write_if(
        self,
        key: str,
        document: Document,
        version: str | None,
        put_options: PutOptions = DEFAULT_PUT,
    ) -> str | None:
        return self.store.put_if(key, self._seal(key, document), version, put_options)

    def names(self, folder: str) -> list[str]:
        """The names of a folder's documents, last first."""
        return sorted(self._sizes(folder), reverse=True)

    def delete_folder(self, folder: str) -> None:
        self.delete(key for key, _ in self.store.entries(folder))

    def delete(
        self, keys: Iterable[str], before_each_request: Callable[[], None] = lambda: None
    ) -> None:
        for batch in batched(keys, KEYS_PER_REQUEST):
            before_each_request()
            self.store.delete_many(batch)

    def backup_ids(self, *, abandoned: bool = False) -> list[str]:
        """Newest first."""
        sizes = self._sizes("backups")
        return sorted(
            (i for i in sizes if (sizes[i] == TOMBSTONE_BYTES) == abandoned), reverse=True
        )

    def manifest(self, backup_id: str) -> Manifest:
        key = manifest_key(backup_id)
        found = self.store.get(key)
        if found is None or len(found.body) == TOMBSTONE_BYTES:
            raise NoSuchBackupError(
                f"There is no backup {backup_id!r} in {self.url}",
                "`messina backup list` shows the ids.",
            )
        return self._decode(Manifest, key, found.body)

    def manifests(self) -> dict[str, Manifest | DataError]:
        """By id, newest first. One that is damaged does not hide the others."""

        def read(backup_id: str) -> Manifest | DataError | None:
            try:
                return self.manifest(backup_id)
            except NoSuchBackupError:
                return None
            except DataError as error:
                return error

        ids = self.backup_ids()
        return {i: found for i, found in zip(ids, in_parallel(read, ids), strict=True) if found}

    def holding(self, backup_id: str) -> "Repository":
        """This repository or, if only that has the backup, one of its archives."""
        if backup_id in self.backup_ids():
            return self
        return next((found for found in self.archives() if backup_id in found.backup_ids()), self)

    def _sizes(self, folder: str) -> dict[str, int]:
        return {
            key.removeprefix(f"{folder}/").removesuffix(".json"): size
            for key, size in self.store.entries(folder)
            if key.endswith(".json")
        }

    def _seal(self, key: str, document: Document) -> bytes:
        salt = secrets.token_bytes(SALT_BYTES)
        return b"".join(self.keyring.cipher.seal(key, [document.encode()], salt))

    def _decode(self, kind: type[D], key: str, body: bytes) -> D:
        try:
            body = b"".join(self.keyring.cipher.unseal(key, [body]))
        except ForgedError:
            raise DataError(
                f"{self.store.url(key)} is damaged, or was not written with this repository's key",
                PUT_BACK,
            ) from None
        return decode(kind, body, self.store.url(key))


def manifest_key(backup_id: str) -> str:
    return f"backups/{quote(backup_id, safe='')}.json"


def open_store(settings: StoreSettings, folder: str) -> Store:
    """Return a store that sees only `folder` of the configured location."""
    if not settings.is_bucket:
        return DirectoryStore(Path(settings.repository), folder)
    bucket, *prefix = filter(None, settings.repository.removeprefix("s3://").split("/"))
    return BucketStore(connect(settings, bucket), settings, bucket, "/".join([*prefix, folder]))
