"""Reports as files. Each streams from the log, so its size costs no memory."""

import csv
import json
from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path

from messina.clients.postgres.connection import Connection
from messina.core.files import open_report
from messina.model import clock
from messina.pipeline.reconcile import wording
from messina.pipeline.reconcile.report import Report, differences

_ROWS_ON_A_PAGE, _LONGEST_VALUE = 1000, 500


def write_csv(db: Connection, reports: Sequence[Report], path: Path) -> None:
    """Whatever comes from a row is inside JSON, so no spreadsheet takes it for a formula."""
    with open_report(path) as file:
        out = csv.writer(file)
        out.writerow(["table", "finding", "static", "key", "columns", "source", "target"])
        for report in reports:
            for found in differences(db, report.run_id, None):
                parts = (found.static, found.key, found.columns, found.source, found.target)
                out.writerow([report.table, found.finding, *map(_as_cell, parts)])


def _as_cell(part: object) -> str:
    """Where the list separator is a semicolon, a spreadsheet begins a new cell after each."""
    return json.dumps(part, ensure_ascii=False).replace(";", "\\u003b")


def write_html(db: Connection, reports: Sequence[Report], path: Path) -> None:
    import jinja2

    def rows(report: Report) -> Iterator[list[str]]:
        for found in differences(db, report.run_id, _ROWS_ON_A_PAGE):
            yield wording.as_row(found, _LONGEST_VALUE)

    source = (files(__package__) / "templates/report.html").read_text()
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    page = environment.from_string(source).generate(
        made_at=f"{clock.as_datetime(clock.now()):%Y-%m-%d %H:%M:%S} UTC",
        reports=reports,
        counts=wording.COUNTS,
        remarks=wording.remarks,
        particulars=wording.particulars,
        rows=rows,
        most=_ROWS_ON_A_PAGE,
    )
    with open_report(path) as file:
        file.writelines(page)
