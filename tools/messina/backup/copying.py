"""Copying a backup into another repository: the second copy, or a monthly archive."""

from dataclasses import dataclass
from functools import partial

from messina.backup.cluster.leader import Tell
from messina.backup.cluster.run_record import RunRecord
from messina.backup.repository import claims, damage, erasures, pins
from messina.backup.repository.catalog import Catalog
from messina.backup.repository.documents import now
from messina.backup.repository.event_index import EventIndex
from messina.backup.repository.keyring import DESCRIPTOR_KEY
from messina.backup.repository.manifest import Blob, FileList, Fingerprint, Manifest
from messina.backup.repository.objects import DamagedObjectError
from messina.backup.repository.repository import Repository
from messina.backup.repository.restores import RestoreRecord
from messina.backup.repository.transfers import TransferLimit, in_parallel
from messina.backup.repository.uploader import Uploader
from messina.backup.retention import rules
from messina.clients.s3.store import PutOptions, Source
from messina.config.backup import BackupSettings
from messina.core.errors import DataError, every_one
from messina.core.retry import retried

_MONTH = "%Y-%m"


@dataclass(frozen=True)
class Copier:
    """Everything passes through this process, which checks it against its hash on the way."""

    source: Repository
    settings: BackupSettings
    tell: Tell

    def update_second_copy(self, copy: Repository) -> list[str]:
        """Return the backups that were copied. The newest goes first."""
        copy.keyring.share_key_of(self.source.keyring)
        if until := copy.lock_end():
            copy.store.extend_lock(DESCRIPTOR_KEY, until)
        sound, pinned, there = self._sound(), pins.read(self.source), copy.backup_ids()
        verdicts = rules.judge(sound, self.settings, dict.fromkeys(pinned, "pinned"), now())
        wanted = {verdict.backup for verdict in verdicts if verdict.keep} - set(there)
        for backup_id in pinned.keys() - pins.read(copy).keys():
            pins.add(copy, pinned[backup_id])
        lacking = [manifest for manifest in sound if manifest.id in wanted]
        every_one(
            *(partial(self._copy_backup, manifest, copy, None) for manifest in lacking),
            partial(self._copy_records, copy),
            *(partial(copy_events, self.source, copy, t) for t in EventIndex.tables(self.source)),
        )
        return [manifest.id for manifest in lacking]

    def archive_this_month(self) -> str | None:
        """Return the backup that was archived, unless the month has its archive already."""
        complete = [manifest for manifest in self._sound() if manifest.status == "complete"]
        month = now().strftime(_MONTH)
        first = rules.first_of_each_period(complete, _MONTH).get(month)
        if first is None or (archive := self.source.archive(month)).backup_ids():
            return None
        self._copy_backup(first, archive, self.settings.archive_storage_class)
        return first.id

    def _copy_backup(self, manifest: Manifest, to: Repository, storage_class: str | None) -> None:
        self.tell(f"Copying backup {manifest.id} to {to.url}")
        originals, threads = self.source.objects, self.settings.parallel_transfers
        attempt = claims.begin(to, manifest.id, self.settings.time_limit)
        limit = TransferLimit(self.settings.max_bytes_per_second)
        shares = {}
        # A share at a time, which bounds memory as it is bounded on the nodes.
        for host, share in manifest.shares.items():
            listed = originals.read_document(FileList, share.files)
            sources: dict[Fingerprint, Source] = {
                piece.fingerprint: partial(originals.read, piece) for *_, piece in listed.pieces()
            }
            uploader = Uploader(to, attempt, host, limit, threads)
            blobs = uploader.store(sources, storage_class)
            tables = {
                table: {name: tuple(blobs[p.fingerprint] for p in files[name]) for name in files}
                for table, files in listed.tables.items()
            }
            stored = uploader.store_document(FileList(tables=tables))
            shares[host] = share.model_copy(update={"files": stored})
            # What is cold cannot be read back. The store has checked its SHA-256.
            self._read_back(to, [stored] if storage_class else [stored, *blobs.values()])
        catalog = uploader.store_document(originals.read_document(Catalog, manifest.catalog))
        self._read_back(to, [catalog])
        own = {"attempt": attempt.id, "locked_until": attempt.locked_until}
        changes = {"shares": shares, "catalog": catalog, **own}
        claims.publish(to, attempt, manifest.model_copy(update=changes))

    def _read_back(self, repository: Repository, blobs: list[Blob]) -> None:
        """Those that this attempt sent, or one that died before it had read them."""
        unfinished = {found.attempt.id for found in claims.announcements(repository)}

        def read(blob: Blob) -> None:
            try:
                repository.objects.read_through(blob)
            except DamagedObjectError as error:
                damage.record(repository, [repository.objects.key(blob)])
                hint = "Run `messina backup copy`, which sends it again."
                raise DataError(f"The copy is wrong: {error.cause}", hint) from error

        unproven = [blob for blob in blobs if blob.origin in unfinished]
        in_parallel(read, unproven, self.settings.parallel_transfers)

    def _copy_records(self, copy: Repository) -> None:
        """A restore from the copy must know what earlier ones have undone, and what is erased."""
        erasures.copy(self.source, copy)
        put_options = PutOptions(copy.lock_end())
        there = copy.read_folder(RestoreRecord, "restores")
        for key, record in self.source.read_folder(RestoreRecord, "restores").items():
            if there.get(key) != record:
                copy.write(key, record, put_options)
        for name in set(self.source.names("log")) - set(copy.names("log")):
            if run := self.source.read(RunRecord, f"log/{name}.json"):
                copy.write(f"log/{name}.json", run, put_options)

    def _sound(self) -> list[Manifest]:
        readable = [m for m in self.source.manifests().values() if isinstance(m, Manifest)]
        affected = damage.tables_affected(self.source, readable, damage.known(self.source))
        return [manifest for manifest in readable if manifest.id not in affected]


@retried
def copy_events(source: Repository, copy: Repository, table: str) -> None:
    if (original := EventIndex.read(source, table)).version:
        EventIndex.read(copy, table).catch_up_with(original)
