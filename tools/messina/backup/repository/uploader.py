"""Bringing content into the repository, and sending only what it lacks."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import compress

from messina.backup.repository import claims
from messina.backup.repository.claims import Attempt
from messina.backup.repository.documents import Document
from messina.backup.repository.manifest import Blob, FileList, Fingerprint, size_of
from messina.backup.repository.progress import Progress
from messina.backup.repository.repository import NoSuchBackupError, Repository
from messina.backup.repository.transfers import UNLIMITED, TransferLimit, in_parallel
from messina.clients.s3.store import PutOptions, Source
from messina.core.errors import DataError, MessinaError


@dataclass
class Uploader:
    """One author's part of an attempt. Call `store` once, and then `store_document`."""

    repository: Repository
    attempt: Attempt
    author: str
    limit: TransferLimit = UNLIMITED
    threads: int = 4
    progress: Progress = field(default_factory=Progress)
    """`store` adds the bytes that it has to send, and counts them as they arrive."""
    sent: list[Blob] = field(default_factory=list)

    def store(
        self, sources: Mapping[Fingerprint, Source], storage_class: str | None = None
    ) -> dict[Fingerprint, Blob]:
        store, objects = self.repository.store, self.repository.objects
        claims.announce(self.repository, self.attempt, self.author, (f.hash for f in sources))
        blobs = self._reusable(sources.keys())
        if until := self.attempt.locked_until:
            held = in_parallel(lambda b: self._extend_lock(b, until), blobs.values(), self.threads)
            blobs = dict(compress(blobs.items(), held))
        new = {found: found.stored_by(self.attempt.id) for found in sources if found not in blobs}
        lacking = new.values()
        store.check_room(size_of(lacking))
        put_options = PutOptions(self.attempt.locked_until, storage_class)
        self.progress.expect(size_of(lacking))

        def send(blob: Blob) -> None:
            objects.put(blob, sources[blob.fingerprint], put_options, self.limit)
            self.progress.advance(blob.size)  # only now, since a source may be read many times

        # The largest first, so that the threads end together.
        in_parallel(send, sorted(lacking, key=lambda blob: -blob.size), self.threads)
        self.sent += lacking
        return blobs | new

    def store_document(self, document: Document) -> Blob:
        put_options = PutOptions(self.attempt.locked_until)
        return self.repository.objects.put_bytes(document.encode(), self.attempt.id, put_options)

    def _reusable(self, wanted: Collection[Fingerprint]) -> dict[Fingerprint, Blob]:
        """The marks are read first: those that have gone by then took their objects along."""
        if not wanted:
            return {}
        objects, found = self.repository.objects, dict[Fingerprint, Blob]()
        marked = claims.marked(self.repository, {fingerprint.hash for fingerprint in wanted})
        unfound = {fingerprint: fingerprint for fingerprint in wanted}  # reused, to save memory

        def take(blobs: Iterable[Blob]) -> None:
            for blob in blobs:
                if objects.key(blob) not in marked and (own := unfound.pop(blob.fingerprint, None)):
                    found[own] = blob

        take(self._last_published())
        take(objects.find({fingerprint.hash for fingerprint in unfound}, self.threads))
        return found

    def _last_published(self) -> Iterable[Blob]:
        """The author's objects in a backup that still stands, so that prune has deleted none.

        That nothing else has is left to `verify.check_uploads`, which asks once for all authors.
        """
        for backup_id in self.repository.backup_ids():
            with suppress(NoSuchBackupError, DataError):  # verification reports damage
                manifest = self.repository.manifest(backup_id)
                if manifest.status != "partial" and (share := manifest.shares.get(self.author)):
                    listed = self.repository.objects.read_document(FileList, share.files)
                    return (piece for *_, piece in listed.pieces())
        return ()

    def _extend_lock(self, blob: Blob, until: datetime) -> bool:
        """False if the object turns out to be missing."""
        objects = self.repository.objects
        try:
            self.repository.store.extend_lock(objects.key(blob), until)
        except MessinaError:
            if any(found.origin == blob.origin for found in objects.stored(blob.hash)):
                raise
            return False
        return True
