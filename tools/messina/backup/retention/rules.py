"""Which backups to keep, and why. It reads and changes nothing."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone

from messina.backup.repository.documents import spell_time
from messina.backup.repository.manifest import Manifest
from messina.config.backup import BackupSettings

_TIERS = {"daily": "%Y-%m-%d", "weekly": "%G-W%V", "monthly": "%Y-%m"}


@dataclass(frozen=True)
class Verdict:
    backup: str
    keep: bool
    reason: str


def judge(
    manifests: Sequence[Manifest],
    policy: BackupSettings,
    held: Mapping[str, str],
    at: datetime,
    damaged: Collection[str] = (),
) -> list[Verdict]:
    """Newest first. `held` says why each of some backups must stay whatever its age.

    A damaged backup stays its time, for its other tables, and takes no sound one's place.
    """
    manifests = sorted(manifests, key=lambda manifest: manifest.started_at, reverse=True)
    sound = [manifest for manifest in manifests if manifest.id not in damaged]
    reasons = _reasons(manifests, policy, at) | _reasons(sound, policy, at)
    return [
        _verdict(manifest, reasons.get(manifest.id, []), held, at, "no tier needs it")
        for manifest in manifests
    ]


def _reasons(
    manifests: Sequence[Manifest], policy: BackupSettings, at: datetime
) -> dict[str, list[str]]:
    reasons = defaultdict(list)
    complete = [manifest for manifest in manifests if manifest.status == "complete"]
    for manifest in complete[: policy.keep_at_least]:
        reasons[manifest.id].append(f"among the newest {policy.keep_at_least} complete")
    for manifest in manifests:
        if at - manifest.started_at < timedelta(seconds=policy.keep_all):
            reasons[manifest.id].append("recent")
    whole = [manifest for manifest in manifests if manifest.status != "partial"]
    for backup_id in {m.id for m in (*manifests[:1], *whole[:1]) if m.status != "complete"}:
        reasons[backup_id].append("the newest")
    for table in (t for m in whole[:1] for t in m.short_tables if t not in m.dropped):
        if serving := next((m for m in manifests if m.can_restore(table)), None):
            reasons[serving.id].append(f"the newest that has {table}")
    for tier, spelling in _TIERS.items():
        firsts = first_of_each_period(manifests, spelling)
        for period in sorted(firsts, reverse=True)[: getattr(policy, f"keep_{tier}")]:
            reasons[firsts[period].id].append(f"{tier}, for {period}")
    return dict(reasons)


def judge_archived(
    manifest: Manifest, policy: BackupSettings, held: Mapping[str, str], at: datetime
) -> Verdict:
    taken = manifest.started_at.astimezone(timezone.utc)
    age = (at.year - taken.year) * 12 + at.month - taken.month
    reasons = []
    if not policy.archive_months:
        reasons.append("archiving is off, which deletes none")
    elif age <= policy.archive_months:
        reasons.append(f"within {policy.archive_months} month(s)")
    return _verdict(manifest, reasons, held, at, f"older than {policy.archive_months} month(s)")


def first_of_each_period(manifests: Sequence[Manifest], spelling: str) -> dict[str, Manifest]:
    """The first, so that a backup taken after a mistake never displaces the one before it.

    Only periods with a backup count, so nothing ages out while backups are failing.
    """
    firsts: dict[str, Manifest] = {}
    for manifest in sorted(manifests, key=lambda m: (m.status != "complete", m.started_at)):
        if manifest.is_restorable:
            period = manifest.started_at.astimezone(timezone.utc).strftime(spelling)
            firsts.setdefault(period, manifest)
    return firsts


def events_needed_from(
    kept: Sequence[Manifest], policy: BackupSettings, at: datetime
) -> datetime | None:
    """The start of the oldest backup from which a replay must be possible."""
    starts = sorted(manifest.started_at for manifest in kept)
    if policy.keep_events is None:
        return min(starts, default=None)
    horizon = at - timedelta(seconds=policy.keep_events)
    return max((start for start in starts if start <= horizon), default=min(starts, default=None))


def _verdict(
    manifest: Manifest, reasons: list[str], held: Mapping[str, str], at: datetime, otherwise: str
) -> Verdict:
    reasons = [*reasons, *filter(None, [held.get(manifest.id)])]
    if manifest.locked_until and manifest.locked_until > at:
        reasons.append(f"locked until {spell_time(manifest.locked_until)}")
    return Verdict(manifest.id, bool(reasons), "; ".join(reasons) or otherwise)
