"""Another cluster's repository. Nothing here can write to it, lock it or thaw it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, cast
from urllib.parse import quote

from messina.backup.repository.keyring import Keyring
from messina.backup.repository.repository import Repository, open_store
from messina.clients.s3.store import Store
from messina.config.source import SourceSettings
from messina.core.errors import SITE, DataError, MessinaError
from messina.model.hash_key import HashKey

_SET_IT = "messina_backup_source (backup_source)"
_READS = ("url", "get", "stream", "entries", "folders")


class _ReadOnly:
    """It lets through only what is known to read, whatever the credentials allow."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def within(self, folder: str) -> "_ReadOnly":
        return _ReadOnly(self._store.within(folder))

    def __getattr__(self, name: str) -> Any:
        if name.startswith(_READS):
            return getattr(self._store, name)
        raise MessinaError(f"{self._store.url('')} is another cluster's, and is only read")


def open_origin(source: SourceSettings | None, name: str) -> Repository:
    if source is None or source.cluster_name != name:
        known = f", but one of {source.cluster_name!r}" if source else ""
        raise MessinaError(
            f"The configuration has no repository of the cluster {name!r}{known}",
            f"Set {_SET_IT}, and run {SITE}.",
        )
    backup = source.as_backup()
    store = cast("Store", _ReadOnly(open_store(backup, "clusters/" + quote(name, safe=""))))
    try:
        keyring = Keyring(store, backup)
    except MessinaError as error:  # whose hint is about this cluster's own settings
        cause = error.cause.replace("backup.", "backup_source.")
        raise type(error)(cause, f"Check {_SET_IT} against that cluster's settings.") from error
    if not keyring.exists:
        raise MessinaError(
            f"There is no repository in {store.url('')}",
            f"Check the repository and the cluster_name in {_SET_IT}.",
        )
    hash_key = HashKey(source.hash_key.reveal() if source.hash_key else "")
    return Repository(store, name, keyring, backup, hash_key)


@contextmanager
def explaining_a_prune(backups: Iterable[tuple[Repository, str]]) -> Iterator[None]:
    """That cluster knows nothing of this restore, so its prune does not wait for it."""
    try:
        yield
    except DataError as error:
        for holder, backup in backups:
            if backup not in holder.backup_ids():
                raise MessinaError(
                    f"{holder.cluster} pruned its backup {backup} while this restore read it",
                    "Run this again with a newer backup, or name a backup that the other cluster"
                    " keeps for longer. A table that is partly restored then needs"
                    " recovery_confirm (--confirm).",
                ) from error
        raise
