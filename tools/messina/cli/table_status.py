"""Showing where replicated tables stand."""

from collections.abc import Sequence
from datetime import timedelta
from typing import TYPE_CHECKING

import typer

from messina.cli.common import emit, note
from messina.core.errors import ExitStatus

if TYPE_CHECKING:
    from messina.config.settings import Settings
    from messina.model.names import TableName
    from messina.pipeline.commands import TableStatus


def wait_with_bars(
    settings: "Settings", names: list["TableName"], seconds: float, *, audited: bool = False
) -> list["TableStatus"]:
    from messina.cli.progress import watching
    from messina.pipeline import commands

    with watching() as watch:
        return commands.wait(settings, names, seconds, watch, audited=audited)


def wait_and_show(
    settings: "Settings",
    names: list["TableName"],
    seconds: float,
    as_json: bool,
    *,
    audited: bool = False,
) -> None:
    tables = wait_with_bars(settings, names, seconds, audited=audited)
    show(tables, as_json)
    exit_if_incomplete(tables)


def show(tables: Sequence["TableStatus"], as_json: bool) -> None:
    text = "\n".join(describe(tables)) or "No table is replicated."
    emit({"tables": tables}, text, as_json=as_json)


def exit_if_incomplete(tables: Sequence["TableStatus"]) -> None:
    if any(table.set_aside or (table.blocked and table.topic) for table in tables):
        note("A replica lacks events: see `messina dlq list`, and docs/operating.md.")
    if any(table.set_aside or table.blocked for table in tables):
        raise typer.Exit(ExitStatus.DATA_PROBLEM)


def describe(tables: Sequence["TableStatus"]) -> list[str]:
    lines = []
    for table in tables:
        facts = ["not started" if table.lag_seconds is None else f"{table.lag_seconds:g} s behind"]
        details = list(table.problems)
        if table.paused_at:
            facts.append(f"paused since {table.paused_at.isoformat(timespec='seconds')}")
        if table.blocked:
            what = "schema evolution blocked" if table.topic else "loading has stopped"
            details.append(f"{what}: {table.blocked}")
        if table.topic and (table.paused_at or table.blocked):
            facts.append(_time_left(table.log_seconds_left))
        if table.backfill_done < 1:
            facts.append(f"backfill {table.backfill_done:.0%} done")
            details += [f"reading it again: {table.resync_reason}"] if table.resync_reason else []
        if table.set_aside:
            facts.append(f"{table.set_aside:,} events set aside")
        lines += [f"{table.table}: {', '.join(facts)}", *(f"  {detail}" for detail in details)]
    return lines


def _time_left(seconds: int | None) -> str:
    if seconds is None:
        return "its CDC log never expires"
    if seconds <= 0:
        return "its CDC log has expired, so the table will be read again"
    return f"{timedelta(seconds=seconds)} left before its log expires"
