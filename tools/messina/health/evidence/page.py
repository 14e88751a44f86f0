"""The evidence as one web page that needs nothing else, and in words for a terminal."""

import math
from collections.abc import Iterator, Mapping
from datetime import datetime
from importlib.resources import files
from pathlib import Path
from typing import Any

from messina.core.files import open_report
from messina.health.evidence.period import KINDS, Evidence
from messina.model.evidence import Entry

_TICKS = 4
_NAMED = 10


def write(evidence: Evidence, path: Path) -> None:
    import jinja2

    length = evidence.until - evidence.since

    def percent(moment: datetime) -> float:
        return round(min(max((moment - evidence.since) / length, 0), 1) * 100, 3)

    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"time": _time, "span": _span, "percent": percent, "facts": _facts}
    source = (files(__package__) / "templates/evidence.html").read_text()
    page = environment.from_string(source).generate(
        evidence=evidence,
        kinds=KINDS,
        remarks=remarks(evidence),
        ticks=[evidence.since + length * tick / _TICKS for tick in range(_TICKS + 1)],
    )
    with open_report(path) as file:
        file.writelines(page)


def as_lines(evidence: Evidence) -> list[str]:
    lines = [f"{evidence.cluster}, from {_time(evidence.since)} to {_time(evidence.until)} UTC"]
    for kind in KINDS:
        tally = evidence.tally(kind)
        counts = {"with a problem": tally.problems, "undecided": tally.undecided}
        said = [f"{count:,} {what}" for what, count in counts.items() if count]
        if tally.longest_without_seconds is not None:
            said.append(f"at most {_span(tally.longest_without_seconds)} without a good one")
        lines.append(f"  {kind + 's':16}{tally.total:7,}  {', '.join(said)}".rstrip())
    problems = [entry for entry in evidence.timeline if entry.standing == "problem"]
    if len(problems) > _NAMED:
        lines.append(f"The last {_NAMED} problems (--html and --json list them all):")
    return [*lines, *map(_line, problems[-_NAMED:]), *remarks(evidence)]


def remarks(evidence: Evidence) -> list[str]:
    said = [f"Left out: {cause}." for cause in evidence.damage]
    if not evidence.timeline:
        said.append("Nothing is on record for this period.")
    if evidence.not_reconciled:
        said.append(f"No run found all of these equal: {', '.join(evidence.not_reconciled)}.")
    return said


def _line(entry: Entry) -> str:
    return f"{_time(entry.started_at)}  {entry.kind} {entry.id}, {entry.subject}: {entry.result}"


def _time(moment: datetime | None) -> str:
    return f"{moment:%Y-%m-%d %H:%M:%S}" if moment else ""


def _span(seconds: float | None) -> str:
    if seconds is None:
        return ""
    hours, minutes = divmod(math.ceil(seconds / 60), 60)
    parts = {"d": hours // 24, "h": hours % 24, "min": minutes}
    return " ".join(f"{count} {unit}" for unit, count in parts.items() if count) or "0 min"


def _facts(details: Mapping[str, Any]) -> Iterator[tuple[str, list[str]]]:
    """Each that says something, as lines."""
    for name, value in details.items():
        if value is None or value is False or value in ("", [], {}):
            continue
        is_records = isinstance(value, list) and isinstance(value[0], dict)
        yield name, [*map(_text, value if is_records else [value])]


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{name}: {' '.join(lines)}" for name, lines in _facts(value))
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    return "yes" if value is True else str(value)
