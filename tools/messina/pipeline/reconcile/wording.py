"""A report in words, as the terminal and the HTML page both show it."""

import json
from datetime import datetime

from messina.pipeline.reconcile.report import Difference, Repaired, Report, Values

COUNTS = {
    "rows_checked": "Rows checked",
    "missing": "Missing",
    "mismatch": "Mismatched",
    "extra": "Extra",
    "in_flight": "In flight",
}
_COLUMNS_NAMED = 8
_DONE = ("inserted", "updated", "deleted")


def remarks(report: Report) -> list[str]:
    said = [report.error, report.inconclusive and f"Inconclusive: {report.inconclusive}"]
    said += [*report.warnings, *report.obstacles]
    if report.soft_delete:
        said.append(f"Rows that {report.soft_delete} marks as deleted count as absent.")
    if report.resumed:
        said.append("This run went on from where an earlier one had stopped.")
    if report.columns:
        most = list(report.columns.items())[:_COLUMNS_NAMED]
        others = ", and others" if len(report.columns) > _COLUMNS_NAMED else ""
        said.append(f"Mismatches by column: {', '.join(f'{c} {n:,}' for c, n in most)}{others}.")
    if report.healed:
        said.append(f"{report.healed:,} row(s) logged by earlier runs no longer differ.")
    if report.repair:
        said += describe_repair(report.repair)
    return [remark for remark in said if remark]


def describe_repair(done: Repaired) -> list[str]:
    verbs = ("to insert", "to update", "to delete") if done.dry_run else _DONE
    counts = dict(zip(verbs, (done.inserted, done.updated, done.deleted), strict=True))
    counts |= {"equal already": done.healed, "skipped": done.skipped, "failed": done.failed}
    listed = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
    said = [done.refused, done.inconclusive]
    # A real repair has named them already, before it began.
    said += dict.fromkeys([*(done.obstacles if done.dry_run else ()), *done.errors])
    if done.skipped:
        said.append(
            "Skipped rows were locked, or have changed since they were logged: reconcile again."
        )
    if listed or not any(said):
        said.insert(0, f"Repair of {done.table}: {listed or 'nothing is logged as differing'}.")
    return [line for line in said if line]


def as_row(difference: Difference, longest: int) -> list[str]:
    """The finding, the key, and each side's values."""

    def lines(values: Values | None, besides: Values) -> str:
        if values is None:
            return "(no row)"
        shown = (f"{n} = {_shown(v, longest)}" for n, v in values.items() if n not in besides)
        return "\n".join(shown)

    key = difference.key
    finding = difference.finding + (" (static)" if difference.static else "")
    return [finding, lines(key, {}), lines(difference.source, key), lines(difference.target, key)]


def _shown(value: str | None, longest: int) -> str:
    """In quotes, so that null, 'null' and a trailing space can be told apart."""
    if value is None:
        return "null"
    more = f" and {len(value) - longest:,} more" if len(value) > longest else ""
    return json.dumps(value[:longest], ensure_ascii=False) + more


def particulars(report: Report) -> dict[str, str]:
    """What was compared, where, when and by whom."""
    if not report.id:
        return {}
    consistency = f"read at {report.consistency}"
    found = {
        "Id": report.id + (f", going on with run {report.run_id}" if report.resumed else ""),
        "Source": f"{report.table} in {report.cluster} ({', '.join(report.nodes)}), {consistency}",
        "Copy": " in ".join(filter(None, (report.target, report.database))),
        "Rows": report.scope or "all",
        "Columns": ", ".join(report.compared_columns),
        "Not compared": ", ".join(report.ignored_columns),
        "Deleted rows are marked by": report.soft_delete,
        "Began": _time(report.started_at),
        "Ended": _time(report.ended_at),
        "Watermark at the start": _time(report.watermark),
        "Watermark at the end": _time(report.last_watermark),
        "Run by": f"{report.operator} on {report.host}",
        "Version": f"Messina {report.version}",
    }
    return {name: text for name, text in found.items() if text}


def in_one_line(report: Report) -> str:
    watermark = f", from the watermark {_time(report.watermark)}" if report.watermark else ""
    return f"Kept as {report.id}{watermark}."


def _time(moment: datetime | None) -> str:
    return f"{moment:%Y-%m-%d %H:%M:%S.%f} UTC" if moment else ""
