"""What `messina backup` prints for people."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

from messina.cli.common import printable

if TYPE_CHECKING:
    from messina.backup.retention.prune import Pruned
    from messina.backup.verify import Verification

_NO_SPAN = "none yet: no backup has archived events on both sides of it"
_CHECKED = {"present": "the presence", "size": "the sizes", "bytes": "every byte"}
_PROBLEMS_SHOWN = 20


def created(made: Mapping[str, Any]) -> str:
    text = f"Backup {made['id']} is complete: {_contents(made)}, {made['bytes_sent']:,} sent."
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
    if found["archives"]:
        lines += ["", "Monthly archives:", *(_line(b, found["pins"]) for b in found["archives"])]
    covered = {t: spans for t, spans in found["restorable_spans"].items() if t in found["held"]}
    if covered:
        lines += ["", "Backups and archived events cover every instant of:"]
    for table, spans in covered.items():
        shown = [restorable(span, "%Y-%m-%dT%H:%M:%SZ") for span in spans]
        until = found["audited_until"][table]
        audited = f"audited until {until[:19]}Z" if until else "not audited"
        lines.append(f"{table}  {', '.join(shown) or _NO_SPAN}; {audited}")
    if found["unprotected"]:
        lines += ["", f"Unprotected: {unheld(found['unprotected'])}"]
    return "\n".join(map(printable, [*lines, *found["problems"]]))


def unheld(tables: Sequence[str]) -> str:
    return f"{', '.join(tables)}: in no backup. Run `messina backup create`."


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
    notes = [*backup["problems"], *filter(None, [pins.get(backup["id"])])]
    if backup["status"] == "degraded":
        notes.insert(0, "restorable" if backup["restorable"] else "lacks a quorum")
    if backup["status"] != "damaged":
        timing = f"{backup['consistency']}, spread {backup['spread_seconds']:.2f} s"
        notes.insert(0, f"{_contents(backup)}, {timing}")
    return f"{backup['id']}  {backup['status']:8}  {'; '.join(notes)}"


def _contents(summary: Mapping[str, Any]) -> str:
    tables, nodes = len(summary["tables"]), len(summary["snapshots"])
    return f"{tables} table(s) on {nodes} node(s), {summary['bytes']:,} bytes"


def runs(found: Sequence[Mapping[str, Any]]) -> str:
    lines = (
        f"{run['started_at'][:19]}Z  {run['result']:7}  {run['who']}@{run['host']}  {run['what']}"
        for run in found
    )
    return "\n".join(map(printable, lines)) or "Nothing has run yet."
