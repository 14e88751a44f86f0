"""The commands that look at the replica, or ask something of it."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from messina.cli.common import Config, Json, emit, load_settings, note
from messina.errors import ExitStatus

if TYPE_CHECKING:
    from messina.config.settings import Settings
    from messina.model.names import TableName
    from messina.operations.replica import TableStatus

app = typer.Typer()


def _seconds(given: str) -> float:
    from messina.config.fields import parse_seconds

    try:
        return float(parse_seconds(given))
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None


OneTable = Annotated[str, typer.Argument(metavar="KS.T")]
AnyTable = Annotated[str | None, typer.Argument(metavar="[KS.T]", help="Default: every table.")]
Timeout = Annotated[
    str, typer.Option(metavar="DURATION", help="How long to wait for the pipeline, as 90s or 2h.")
]


@app.command()
def status(table: AnyTable = None, config: Config = None, as_json: Json = False) -> None:
    """Show how far each replica is behind, and what holds it up."""
    from messina.operations import replica

    settings = load_settings(config)
    _show(replica.status(settings, _names(settings, table)), as_json)


@app.command()
def wait(
    table: AnyTable = None, timeout: Timeout = "10m", config: Config = None, as_json: Json = False
) -> None:
    """Wait until the backfill and every write so far are in PostgreSQL."""
    settings = load_settings(config)
    _wait(settings, _names(settings, table), _seconds(timeout), as_json)


@app.command()
def backfill(
    table: OneTable, timeout: Timeout = "24h", config: Config = None, as_json: Json = False
) -> None:
    """Read a table again, or rejoin the backfill under way.

    The pipeline's hosts do the work, and go on if this command is stopped.
    """
    from messina.operations import replica

    settings, seconds = load_settings(config), _seconds(timeout)
    (name,) = _names(settings, table)
    replica.request_backfill(settings, name)
    _wait(settings, [name], seconds, as_json)


@app.command()
def reconcile(
    table: OneTable, timeout: Timeout = "2m", config: Config = None, as_json: Json = False
) -> None:
    """Compare every row of a table with its replica."""
    from messina.reconcile.table import reconcile

    settings = load_settings(config)
    (name,) = _names(settings, table)
    report = reconcile(settings, name, _seconds(timeout))
    lines = [
        f"{name}: {report.rows_checked:,} rows checked, {report.missing:,} missing,"
        f" {report.mismatch:,} mismatched, {report.extra:,} extra, {report.in_flight:,} in flight"
    ]
    lines += [
        f"  {e['finding']:<9}{json.dumps(e['key'], default=bytes.hex)}" for e in report.examples
    ]
    emit(asdict(report), "\n".join(lines), as_json=as_json)
    raise typer.Exit(report.exit_status)


def _names(settings: "Settings", table: str | None) -> list["TableName"]:
    return [chosen.name for chosen in settings.select_tables(table)]


def _wait(settings: "Settings", names: list["TableName"], seconds: float, as_json: bool) -> None:
    from messina.cli.progress import watching
    from messina.operations import replica

    with watching() as watch:
        tables = replica.wait(settings, names, seconds, watch)
    _show(tables, as_json)


def _show(tables: list["TableStatus"], as_json: bool) -> None:
    lines = []
    for table in tables:
        facts = ["not started" if table.lag_seconds is None else f"{table.lag_seconds:g} s behind"]
        if table.backfill_done < 1:
            facts.append(f"backfill {table.backfill_done:.0%} done")
        if table.set_aside:
            facts.append(f"{table.set_aside:,} events set aside")
        lines += [f"{table.table}: {', '.join(facts)}", *(f"  {p}" for p in table.problems)]
    emit({"tables": tables}, "\n".join(lines) or "No table is replicated.", as_json=as_json)
    if any(table.set_aside for table in tables):
        note("The replica lacks the events in cdc_metadata.quarantine; see docs/replication.md.")
        raise typer.Exit(ExitStatus.DATA_PROBLEM)
