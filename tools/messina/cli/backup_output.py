"""What `messina backup` prints for people."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

from messina.cli.common import printable
from messina.model.names import TableName

if TYPE_CHECKING:
    from messina.backup.retention.prune import Pruned
    from messina.backup.verify import Verification

_NO_SPAN = "no span of time yet, only the backups themselves"
_UNTIL_A_SPAN = (
    "A table can be restored to any instant once its archived events reach past a backup. Just"
    " after a first backup, wait a few minutes and list again. If that does not help, run"
    " `messina doctor`, correct what it finds, and run `messina backup create`."
)
_CHECKED = {"present": "the presence", "size": "the sizes", "bytes": "every byte"}
_PROBLEMS_SHOWN = 20


def created(made: Mapping[str, Any]) -> str:
    contents = f"{_contents(made)}, {made['bytes_sent']:,} sent"
    text = f"Backup {made['id']} is {made['status']}: {contents}{_left_out(made)}."
    return f"{text} {copied(made)}".rstrip()


def copied(made: Mapping[str, Any]) -> str:
    parts = [
        made["copied"] and f"Copied and verified {len(made['copied'])} backup(s).",
        made["archived"] and f"Archived {made['archived']}.",
    ]
    return " ".join(filter(None, parts))


def overview(found: Mapping[str, Any]) -> str:
    lines = [_line(backup, found["pins"]) for backup in found["backups"]]
    lines = lines or ["There is no backup yet."]
    for key, title in (("partial_backups", "Partial backups:"), ("archives", "Monthly archives:")):
        if found[key]:
            lines += ["", title, *(_line(backup, found["pins"]) for backup in found[key])]
    covered = {t: spans for t, spans in found["restorable_spans"].items() if t in found["held"]}
    if covered:
        lines += ["", "Backups and archived events cover every instant of:"]
    for table, spans in covered.items():
        shown = [restorable(span, "%Y-%m-%dT%H:%M:%SZ") for span in spans]
        until = found["audited_until"][table]
        audited = f"audited until {until[:19]}Z" if until else "not audited"
        lines.append(f"{table}  {', '.join(shown) or _NO_SPAN}; {audited}")
    if not all(covered.values()):
        lines += ["", _UNTIL_A_SPAN]
    if found["unprotected"]:
        lines += ["", f"Unprotected: {unheld(found['unprotected'], found['left_out'])}"]
    return "\n".join(map(printable, [*lines, *found["problems"]]))


def unheld(tables: Sequence[str], left_out: Collection[str]) -> str:
    omitted = [table for table in tables if TableName.parse(table).dotted in left_out]
    new = [table for table in tables if table not in omitted]
    reasons = {
        "in no backup. Run `messina backup create`.": new,
        "left out by backup.keyspaces or backup.datacenters.": omitted,
    }
    return " ".join(f"{', '.join(names)}: {why}" for why, names in reasons.items() if names)


def restorable(span: Mapping[str, str], form: str) -> str:
    """Rounded inwards, so that a restore accepts either end as it is shown."""
    first = datetime.fromisoformat(span["from"]) + timedelta(microseconds=999_999)
    last = datetime.fromisoformat(span["until"]) - timedelta(microseconds=1)
    return f"{first:{form}} to {last:{form}}"


def verified(found: "Verification") -> str:
    lines = found.problems[:_PROBLEMS_SHOWN]
    if more := len(found.problems) - len(lines):
        lines.append(f"And {more:,} more, which --json lists.")
    verdict = "cannot be relied on" if found.problems else "is whole"
    events = f", {found.event_files:,} of them events" if found.event_files else ""
    checked = f"{_CHECKED[found.depth]} of {found.objects:,} objects{events}"
    return "\n".join([*lines, f"Backup {found.backup} {verdict}: checked {checked}."])


def pruned(done: Sequence["Pruned"], *, dry_run: bool) -> str:
    lines = []
    for place in done:
        lines.append(place.repository)
        for kind, verdicts in (("", place.backups), ("archive: ", place.archives)):
            lines += [
                f"  {v.backup}  {'keep' if v.keep else 'delete':6}  {kind}{v.reason}"
                for v in verdicts
            ]
        verb = "Would delete" if dry_run else "Deleted"
        lines.append(f"  {verb} {place.objects:,} object(s), {place.bytes:,} bytes.")
        if place.versions_still_locked:
            lines.append(f"  {place.versions_still_locked:,} version(s) go when their locks end.")
    return "\n".join(map(printable, lines))


def _line(backup: Mapping[str, Any], pins: Mapping[str, str]) -> str:
    notes = [
        *backup["problems"],
        *backup.get("warnings", ()),
        *filter(None, [pins.get(backup["id"])]),
    ]
    if backup["status"] == "degraded" and not backup["short_tables"]:
        notes.insert(0, "restorable" if backup["restorable"] else "lacks a quorum")
    if backup["status"] != "damaged":
        timing = f"{backup['consistency']}, spread {backup['spread_seconds']:.2f} s"
        notes.insert(0, f"{_contents(backup)}, {timing}{_left_out(backup)}")
    return f"{backup['id']}  {backup['status']:8}  {'; '.join(notes)}"


def _left_out(summary: Mapping[str, Any]) -> str:
    tables = [f"{len(summary['left_out'])} table(s)"] if summary["left_out"] else []
    parts = [*tables, *summary["left_out_datacenters"]]
    return f"; left out: {', '.join(parts)}" if parts else ""


def _contents(summary: Mapping[str, Any]) -> str:
    tables, nodes = len(summary["tables"]), len(summary["snapshots"])
    return f"{tables} table(s) on {nodes} node(s), {summary['bytes']:,} bytes"


def runs(found: Sequence[Mapping[str, Any]]) -> str:
    lines = (
        f"{run['started_at'][:19]}Z  {run['result']:7}  {run['who']}@{run['host']}  {run['what']}"
        for run in found
    )
    return "\n".join(map(printable, lines)) or "Nothing has run yet."
