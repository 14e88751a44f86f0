"""Showing reconciliations and repairs in a terminal."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from messina.cli.common import emit, printable
from messina.pipeline.reconcile import wording
from messina.pipeline.reconcile.report import Repaired, Report

_LONGEST_VALUE = 60
_WIDTH_OF_A_PIPE = 160


def show(reports: Sequence[Report], *, is_list: bool, as_json: bool) -> None:
    if as_json:
        tables = [asdict(report) | {"verdict": report.verdict} for report in reports]
        emit({"tables": tables} if is_list else tables[0], "", as_json=True)
        return
    console = Console()
    console = console if console.is_terminal else Console(width=_WIDTH_OF_A_PIPE)
    console.print(_summary(reports))
    for report in reports:
        if report.examples:
            print(f"\n{report.table}: {len(report.examples):,} of {report.differences:,}")
            rows = (wording.as_row(found, _LONGEST_VALUE) for found in report.examples)
            console.print(_table(["Finding", "Key", "ScyllaDB", "PostgreSQL"], [], rows))
        kept = [wording.in_one_line(report)] if report.ended_at else []
        for remark in (*wording.remarks(report), *kept):
            print(printable(f"{report.table}: {remark}" if is_list else remark))
    if any(report.differences and not report.repair for report in reports):
        which = (
            "the differences that it can"
            if any(report.obstacles for report in reports)
            else "these differences"
        )
        print(
            f"`messina repair` fixes {which}. cdc_metadata.reconciliation_log lists every"
            " difference."
        )


def show_repair(done: Repaired, *, as_json: bool) -> None:
    emit(done, "\n".join(map(printable, wording.describe_repair(done))), as_json=as_json)


def _summary(reports: Sequence[Report]) -> Table:
    rows = (
        [
            f"{report.table} ({report.scope})" if report.scope else report.table,
            report.verdict,
            *(f"{getattr(report, count):,}" for count in wording.COUNTS),
        ]
        for report in reports
    )
    return _table(["Table", "Verdict"], wording.COUNTS.values(), rows)


def _table(texts: Iterable[str], counts: Iterable[str], rows: Iterable[list[str]]) -> Table:
    columns = [Column(heading, overflow="fold") for heading in texts]
    columns += [Column(heading, justify="right", overflow="fold") for heading in counts]
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*(Text("\n".join(map(printable, cell.split("\n")))) for cell in row))
    return table
