"""Copying one node's share of a backup, in a way that any host can take up where it stopped."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from urllib.parse import quote

from messina.backup.cluster.orders import Order
from messina.backup.cluster.worker import Handlers, NodeContext
from messina.backup.repository import damage
from messina.backup.repository.claims import Attempt
from messina.backup.repository.documents import Document
from messina.backup.repository.manifest import Blob, FileList, Fingerprint, size_of
from messina.backup.repository.objects import DamagedObjectError
from messina.backup.repository.progress import Progress
from messina.backup.repository.repository import Repository
from messina.backup.repository.transfers import TransferLimit, in_parallel
from messina.backup.repository.uploader import Uploader
from messina.clients.s3.store import Source
from messina.config.backup import BackupSettings
from messina.config.settings import Settings
from messina.core.errors import SITE, DataError, MessinaError
from messina.core.retry import retried

# At most this much is read back again after an interruption.
_BATCH_OBJECTS = 1000
_BATCH_BYTES = 16 << 30


class CopyShare(Order):
    backup: str
    share: str
    """A host id. Any node can do it, since the files come from the repository."""
    files: Blob
    month: str | None
    """The archive's, or None for the second copy."""


class UnfinishedCopy(Document):
    attempt: Attempt
    unproven: tuple[str, ...]
    """This attempt, and those that ended before they had read back all that they sent."""
    storage_class: str | None
    is_spoilt: bool = False
    """An object arrived wrong, so its name cannot be used again."""


class SentShare(Document):
    """All of its objects are in the copy."""

    attempt: str
    files: Blob
    unread_from: str | None
    """They are read back in the order of their keys. None once all have been."""


def folder_of(backup_id: str) -> str:
    """In the copy, until the backup is published there."""
    return f"copying/{quote(backup_id, safe='')}"


def unfinished_key(backup_id: str) -> str:
    return f"{folder_of(backup_id)}/attempt.json"


def share_key(backup_id: str, host: str) -> str:
    return f"{folder_of(backup_id)}/shares/{quote(host, safe='')}.json"


@dataclass(frozen=True)
class ShareCopier:
    """Each object is checked against its hash on the way, and then read back."""

    source: Repository
    to: Repository
    settings: BackupSettings
    checkpoint: Callable[[], None]
    """Raises when the work should stop."""
    progress: Progress

    def copy(self, order: CopyShare) -> None:
        if (copy := retried(self.to.read)(UnfinishedCopy, unfinished_key(order.backup))) is None:
            raise MessinaError(
                f"No copy of {order.backup} was begun in {self.to.url}",
                f"Run {SITE}, so that every host has the same backup_copy.",
            )
        key = share_key(order.backup, order.share)
        save, sent = retried(self.to.write), retried(self.to.read)(SentShare, key)
        if sent and sent.attempt == copy.attempt.id:
            unread = self._unread(copy, sent)
        else:
            earlier, files = sent, self._send(copy, order)
            sent = SentShare(attempt=copy.attempt.id, files=files, unread_from="")
            unread = self._unread(copy, sent, self._proven(earlier))
        self.progress.expect(size_of(unread))
        for batch in _batches(unread):
            save(key, sent.model_copy(update={"unread_from": self.to.objects.key(batch[0])}))
            in_parallel(self._read_back, batch, self.settings.parallel_transfers)
        save(key, sent.model_copy(update={"unread_from": None}))

    def _send(self, copy: UnfinishedCopy, order: CopyShare) -> Blob:
        listed = self.source.objects.read_document(FileList, order.files)
        sources: dict[Fingerprint, Source] = {
            piece.fingerprint: partial(self._read_original, piece) for *_, piece in listed.pieces()
        }
        limit = TransferLimit(self.settings.max_bytes_per_second, self.checkpoint)
        threads = self.settings.parallel_transfers
        uploader = Uploader(self.to, copy.attempt, order.share, limit, threads, self.progress)
        blobs = uploader.store(sources, copy.storage_class)
        tables = {
            table: {name: tuple(blobs[p.fingerprint] for p in files[name]) for name in files}
            for table, files in listed.tables.items()
        }
        files = uploader.store_document(listed.model_copy(update={"tables": tables}))
        read_back(self.to, files)
        return files

    def _read_original(self, blob: Blob) -> Iterator[bytes]:
        try:
            yield from self.source.objects.read(blob)
        except DamagedObjectError:
            # So the next backup sends it again, and this one is not tried night after night.
            damage.record(self.source, [self.source.objects.key(blob)])
            raise

    def _unread(
        self, copy: UnfinishedCopy, sent: SentShare, proven: Collection[str] = ()
    ) -> list[Blob]:
        # What is cold cannot be read back. The store has checked its SHA-256.
        if copy.storage_class or sent.unread_from is None:
            return []
        return [
            blob
            for key, blob in sorted(self._objects_of(sent).items())
            if key >= sent.unread_from and blob.origin in copy.unproven and key not in proven
        ]

    def _proven(self, earlier: SentShare | None) -> set[str]:
        with suppress(DamagedObjectError):  # prune has deleted that attempt's file list
            if earlier:
                first = earlier.unread_from
                return {key for key in self._objects_of(earlier) if first is None or key < first}
        return set()

    def _objects_of(self, sent: SentShare) -> dict[str, Blob]:
        objects = self.to.objects
        pieces = objects.read_document(FileList, sent.files).pieces()
        return {objects.key(piece): piece for *_, piece in pieces}

    def _read_back(self, blob: Blob) -> None:
        self.checkpoint()
        read_back(self.to, blob)
        self.progress.advance(blob.size)


def read_back(copy: Repository, blob: Blob) -> None:
    try:
        copy.objects.read_through(blob)
    except DamagedObjectError as error:
        damage.record(copy, [copy.objects.key(blob)])
        hint = "Run `messina backup copy`, which copies the backup again."
        raise DataError(f"The copy is wrong: {error.cause}", hint) from error


def handlers(settings: Settings) -> Handlers:
    """The keys of the second copy are in each node's own settings, and never in an order."""

    def copy_share(context: NodeContext, order: CopyShare) -> None:
        source = context.repository
        to = source.archive(order.month) if order.month else Repository.open(settings, copy=True)
        stop = context.stop_if_withdrawn
        ShareCopier(source, to, context.settings, stop, context.progress).copy(order)

    return {CopyShare: copy_share}


def _batches(blobs: Sequence[Blob]) -> Iterator[list[Blob]]:
    batch, size = [], 0
    for blob in blobs:
        batch.append(blob)
        size += blob.size
        if len(batch) >= _BATCH_OBJECTS or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
