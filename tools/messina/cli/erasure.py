"""`messina erase` and `messina erasures`."""

from pathlib import Path
from typing import Annotated

import typer

from messina.cli.common import Config, Json, emit, load_settings, note, printable

app = typer.Typer()


@app.command()
def erase(
    table: Annotated[
        str | None,
        typer.Argument(metavar="KS.T", help="The table. Leave it out if --keys names the tables."),
    ] = None,
    key: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="COLUMN=VALUE",
            help="A whole partition key, and any leading clustering columns. Repeat a column to"
            " begin the next key.",
        ),
    ] = None,
    keys: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="A CSV file of more keys, whose first line has the columns' names."
        ),
    ] = None,
    column: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Purge every value of this dropped or excluded column."),
    ] = None,
    source: Annotated[
        bool, typer.Option("--source", help="Also delete the keys in ScyllaDB.")
    ] = False,
    reason: Annotated[
        str,
        typer.Option(
            metavar="TEXT",
            help="The reason for the erasure. It is kept for ever, so name no person in it.",
        ),
    ] = "",
    confirm: Annotated[
        str | None,
        typer.Option(metavar="CLUSTER_NAME", help="The cluster's name. Needed to erase."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only count what would be erased.")
    ] = False,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Erase keys for good, with a receipt. Exit 1 if a key is nowhere, or still in ScyllaDB."""
    from messina.recovery.erasure import run
    from messina.recovery.erasure.request import ErasureRequest, gather

    settings = load_settings(config)
    asked = ErasureRequest(gather(table, key or (), keys, column), column, source, reason, confirm)
    receipt = run.erase(settings, asked, dry_run=dry_run)
    emit(receipt, "\n".join(map(printable, receipt.lines())), as_json=as_json)
    raise typer.Exit(receipt.exit_status)


@app.command()
def erasures(
    apply: Annotated[
        bool,
        typer.Option(
            "--apply",
            help="First apply each erasure that only PostgreSQL, or only the repository, has on"
            " record.",
        ),
    ] = False,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """List the register of erasures, oldest first."""
    from messina.recovery.erasure import register
    from messina.recovery.erasure.receipt import describe

    with register.opened(load_settings(config)) as registers:
        if apply:
            note(f"Applied {registers.synchronise():,} erasure(s).")
        found = registers.read()
    lines = (
        printable(f"{e.id}  {e.table}  {describe(e)}  by {e.operator} on {e.host}  {e.reason}")
        for e in found
    )
    emit({"erasures": found}, "\n".join(lines) or "No erasures.", as_json=as_json)
