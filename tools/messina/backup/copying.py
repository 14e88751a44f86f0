"""Copying a backup into another repository: the second copy, or a monthly archive."""

import logging
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial

from messina.backup import copy_share
from messina.backup.cluster.leader import Leader, Tell, combine
from messina.backup.cluster.lock import BusyError, DisplacedError, Lock
from messina.backup.cluster.run_record import RunRecord
from messina.backup.copy_share import CopyShare, SentShare, ShareCopier, UnfinishedCopy
from messina.backup.repository import claims, damage, erasures, pins
from messina.backup.repository.catalog import Catalog
from messina.backup.repository.claims import Attempt
from messina.backup.repository.documents import now
from messina.backup.repository.event_index import EventIndex
from messina.backup.repository.keyring import DESCRIPTOR_KEY
from messina.backup.repository.manifest import Blob, Manifest
from messina.backup.repository.pins import Hold
from messina.backup.repository.progress import Progress
from messina.backup.repository.repository import Repository
from messina.backup.repository.restores import RestoreRecord
from messina.backup.repository.uploader import Uploader
from messina.backup.retention import rules
from messina.backup.verify import check_uploads
from messina.clients.s3.store import PutOptions
from messina.config.backup import BackupSettings
from messina.core.errors import DataError, InconclusiveError, every_one
from messina.core.retry import retried

PURPOSE = "copy"
_MONTH = "%Y-%m"
_LONGEST_PAUSE = timedelta(days=7)
"""An unfinished copy keeps its uploads for at least this long after it last ran."""
_WORTH_SHARING_BYTES = 1 << 30
"""Less is copied sooner than an absent agent is given up."""
_GOES_ON = "Run `messina backup copy` to continue the copying, or leave that to the next backup."

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Due:
    """A backup that a repository lacks."""

    manifest: Manifest
    to: Repository


@dataclass
class Copier:
    """It holds the cluster's lock while there is work, and stops after `time_limit` in all."""

    source: Repository
    settings: BackupSettings
    tell: Tell
    serve_locally: Callable[[RunRecord], object] | None = None
    _began: float = field(default_factory=time.monotonic, init=False)

    def update_second_copy(self, copy: Repository) -> list[str]:
        """Return the backups that were copied: an unfinished one first, and then the newest."""
        copy.keyring.share_key_of(self.source.keyring)
        if until := copy.lock_end():
            copy.store.extend_lock(DESCRIPTOR_KEY, until)
        pinned = pins.by_hand(self.source)
        for backup_id in pinned.keys() - pins.by_hand(copy).keys():
            pins.add(copy, pinned[backup_id])

        def due(holds: Sequence[Hold]) -> list[_Due]:
            sound, there = self._sound(), copy.backup_ids()
            verdicts = rules.judge(sound, self.settings, dict.fromkeys(pinned, "pinned"), now())
            begun = {hold.backup for hold in holds}
            wanted = begun | {verdict.backup for verdict in verdicts if verdict.keep}
            lacking = [found for found in sound if found.id in wanted and found.id not in there]
            return [_Due(m, copy) for m in sorted(lacking, key=lambda m: m.id not in begun)]

        copied: list[str] = []
        # The backups come last, since they can take all the time that there is.
        every_one(
            partial(self._copy_records, copy),
            *(partial(copy_events, self.source, copy, t) for t in EventIndex.tables(self.source)),
            partial(self._copy_all, due, copy, copied),
        )
        return copied

    def archive_this_month(self) -> str | None:
        """Return the backup that was archived, if one was. An earlier month's is finished first."""

        def due(holds: Sequence[Hold]) -> list[_Due]:
            complete = {found.id: found for found in self._sound() if _is_worth_archiving(found)}
            chosen = {
                h.month: complete[h.backup] for h in holds if h.month and h.backup in complete
            }
            month = now().strftime(_MONTH)
            if first := rules.first_of_each_period([*complete.values()], _MONTH).get(month):
                chosen.setdefault(month, first)
            wanted = (_Due(chosen[month], self.source.archive(month)) for month in sorted(chosen))
            return [found for found in wanted if not found.to.backup_ids()]

        archived: list[str] = []
        self._copy_all(due, None, archived)
        return archived[-1] if archived else None

    def _copy_all(
        self, due: Callable[[Sequence[Hold]], list[_Due]], copy: Repository | None, done: list[str]
    ) -> None:
        """To the second copy, or without one to the archives. It adds to `done` as it goes."""

        def holds() -> list[Hold]:
            return [hold for hold in pins.holds(self.source) if bool(hold.month) != bool(copy)]

        def copy_one(leader: Leader, found: _Due) -> None:
            self._copy_backup(leader, found.manifest, found.to)
            done.append(found.manifest.id)

        while holds() or due([]):
            try:
                lock = Lock.take(self.source, PURPOSE, gives_way=True, wait=self._time_left())
                with lock.held():
                    wanted = due(begun := holds())
                    for hold in begun:
                        to = copy or self.source.archive(str(hold.month))
                        if (hold.backup, to.url) not in {(d.manifest.id, d.to.url) for d in wanted}:
                            self._release(hold, to)
                    leader = self._leader(lock)
                    every_one(*(partial(copy_one, leader, found) for found in wanted))
                return
            except DisplacedError as error:
                _log.warning("%s, and continues when that run has ended.", error.cause)
            except BusyError as error:
                raise InconclusiveError(
                    f"The copies are behind. {error.cause}", _GOES_ON
                ) from error

    def _leader(self, lock: Lock) -> Leader:
        def tell(progress: str) -> None:
            lock.note(progress=progress)
            self.tell(progress)

        return Leader(lock, self.settings.time_limit, tell, self.serve_locally, tell)

    def _copy_backup(self, leader: Leader, manifest: Manifest, to: Repository) -> None:
        self._time_left()
        leader.lock.update()
        leader.tell(f"Copying backup {manifest.id} to {to.url}")
        copy = self._begin_or_resume(manifest.id, to)
        attempt, key = copy.attempt, copy_share.unfinished_key(manifest.id)
        hold = Hold(backup=manifest.id, month=to.month, at=now(), until=attempt.expires_at)
        self.source.write(hold.key, hold)
        to.write(key, copy)
        uploader = Uploader(to, attempt, "leader")
        uploader.store({})
        try:
            files = self._copy_shares(leader, manifest, to, attempt)
            if unsound := check_uploads(to, files):
                hint = "Run `messina backup copy`, which copies the backup again."
                raise DataError(combine(unsound, "The copy is wrong: ").cause, hint)
            original = self.source.objects.read_document(Catalog, manifest.catalog)
            copy_share.read_back(to, catalog := uploader.store_document(original))
        except DataError:
            to.write(key, copy.model_copy(update={"is_spoilt": True}))
            raise
        shares = {h: s.model_copy(update={"files": files[h]}) for h, s in manifest.shares.items()}
        own = {"attempt": attempt.id, "locked_until": attempt.locked_until}
        changes = {"shares": shares, "catalog": catalog, **own}
        claims.publish(to, attempt, manifest.model_copy(update=changes))
        self._release(hold, to)
        summary = (*leader.lock.record.summary, f"Backup {manifest.id} is in {to.url}.")
        leader.lock.note(summary=summary)

    def _begin_or_resume(self, backup_id: str, to: Repository) -> UnfinishedCopy:
        """A claim is renewed by a new attempt, which reuses what the one before has sent."""
        least = timedelta(seconds=self.settings.time_limit) + _LONGEST_PAUSE
        fresh = claims.begin(to, backup_id, (least + _LONGEST_PAUSE).total_seconds())
        begun = to.read(UnfinishedCopy, copy_share.unfinished_key(backup_id))
        if begun and not begun.is_spoilt and _can_go_on(begun.attempt, fresh, least):
            return begun
        others = {key.split("/")[1] for key, _ in to.store.entries(claims.ANNOUNCEMENTS)}
        return UnfinishedCopy(
            attempt=fresh,
            unproven=tuple(sorted({fresh.id, *others, *(begun.unproven if begun else ())})),
            storage_class=self.settings.archive_storage_class if to.month else None,
        )

    def _copy_shares(
        self, leader: Leader, manifest: Manifest, to: Repository, attempt: Attempt
    ) -> dict[str, Blob]:
        """Return each share's file list. What no node can do is done here."""
        files: dict[str, Blob] = {}

        def lacking() -> dict[str, CopyShare]:
            for host in manifest.shares.keys() - files.keys():
                sent = retried(to.read)(SentShare, copy_share.share_key(manifest.id, host))
                if sent and sent.attempt == attempt.id and sent.unread_from is None:
                    files[host] = sent.files
            return {
                host: CopyShare(backup=manifest.id, share=host, files=share.files, month=to.month)
                for host, share in manifest.shares.items()
                if host not in files
            }

        def checkpoint() -> None:
            leader.lock.check()
            self._time_left()

        nodes, left = self._nodes_for(manifest), lacking()
        while left and nodes:
            orders = _share_out(left, nodes)
            leader.time_limit = self._time_left()
            failures = leader.ask(orders).failures
            if wrong := {h: e for h, e in failures.items() if isinstance(e, DataError)}:
                raise combine(wrong)
            if left := lacking():
                self._time_left()
            for error in failures.values():
                _log.warning("%s. Another host takes over its part of the copy.", error.cause)
            nodes -= {node for node, order in orders.items() if order.share in left}
        for order in left.values():
            ShareCopier(self.source, to, self.settings, checkpoint, Progress()).copy(order)
        lacking()
        return files

    def _nodes_for(self, manifest: Manifest) -> set[str]:
        """An old backup's nodes may all have been replaced since."""
        if sum(manifest.table_bytes().values()) < _WORTH_SHARING_BYTES:
            return set()
        return {host for found in (manifest, *self._sound()[:1]) for host in found.shares}

    def _release(self, hold: Hold, to: Repository) -> None:
        to.delete_folder(copy_share.folder_of(hold.backup))
        self.source.store.delete(hold.key)

    def _time_left(self) -> float:
        if (left := self._began + self.settings.time_limit - time.monotonic()) <= 0:
            raise InconclusiveError("The copies are still behind after backup.time_limit", _GOES_ON)
        return left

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


def _can_go_on(begun: Attempt, fresh: Attempt, least: timedelta) -> bool:
    """It must not be fenced off, or near its end, or have used up half of its Object Lock."""
    at = now()
    lock_left, whole_lock = ((found.locked_until or at) - at for found in (begun, fresh))
    is_in_time = begun.expires_at - at > least and 2 * lock_left >= whole_lock
    return is_in_time and begun.tombstone == fresh.tombstone


def _share_out(orders: Mapping[str, CopyShare], nodes: Collection[str]) -> dict[str, CopyShare]:
    """Each node gets its own share or, if that is done, one whose node is gone."""
    own = {host: order for host, order in orders.items() if host in nodes}
    idle = sorted(node for node in nodes if node not in own)
    orphans = (order for host, order in orders.items() if host not in nodes)
    return own | dict(zip(idle, orphans, strict=False))


@retried
def copy_events(source: Repository, copy: Repository, table: str) -> None:
    if (original := EventIndex.read(source, table)).version:
        EventIndex.read(copy, table).catch_up_with(original)


def _is_worth_archiving(backup: Manifest) -> bool:
    """A table that fails every night must not cost the others their archives."""
    lacks_only_tables = backup.status == "degraded" and not backup.missing
    return backup.status == "complete" or (lacks_only_tables and backup.started_at.day > 7)
