"""`messina restore`, and the agent that does each node's share of it and of backups."""

from typing import Annotated

import typer

from messina.cli.common import (
    Config,
    Json,
    emit,
    load_live_settings,
    load_settings,
    note,
    printable,
)
from messina.core.errors import ExitStatus

app = typer.Typer()


@app.command()
def restore(
    table: Annotated[
        str,
        typer.Argument(
            metavar="KS.T",
            help="The table's name in the backup, or `KS.*` or `*.*` with any exclusions.",
        ),
    ],
    backup: Annotated[
        str | None,
        typer.Option(
            metavar="ID",
            help="The backup to load. Default: the newest that can reach the time in --until.",
        ),
    ] = None,
    into: Annotated[
        str | None, typer.Option(metavar="KS.T", help="Restore under this name instead.")
    ] = None,
    until: Annotated[
        str | None,
        typer.Option(
            metavar="POINT",
            help="A time, as 2026-03-01T12:00Z or 15m for that long ago; `latest`; or `backup` for"
            " no replay. Needed to overwrite.",
        ),
    ] = None,
    confirm: Annotated[
        str | None,
        typer.Option(metavar="CLUSTER_NAME", help="The cluster's name. Needed to overwrite."),
    ] = None,
    key: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN=VALUE",
            help="Undo a mistake only under this key. Repeat a column to begin the next key.",
        ),
    ] = None,
    mistake_until: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="When the mistake ended. Default: a key's first delete."),
    ] = None,
    ignore_writers: Annotated[
        bool,
        typer.Option(
            "--ignore-writers",
            help="Restore even while something writes to the table. Those writes are lost.",
        ),
    ] = False,
    accept_inexact: Annotated[
        bool,
        typer.Option(
            "--accept-inexact",
            help="Overwrite even if the plan says that the restore is not exact.",
        ),
    ] = False,
    origin: Annotated[
        str | None,
        typer.Option(
            "--from", metavar="CLUSTER_NAME", help="Read the repository in `backup_source`."
        ),
    ] = None,
    without_column: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Leave this column of the copy empty."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only print the plan.")] = False,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Take a table back to a backup or an instant. Stop its writers, unless you name keys."""
    from messina.recovery.restore import restore as restore_table
    from messina.recovery.table.request import Request

    request = Request.parse(
        table,
        into=into,
        backup=backup,
        until=until,
        confirm=confirm,
        keys=key or None,
        mistake_until=mistake_until,
        ignore_writers=ignore_writers,
        accept_inexact=accept_inexact,
        origin=origin,
        without_columns=without_column,
    )
    result = restore_table(load_settings(config), request, dry_run=dry_run, tell=note)
    emit(result.as_json(), "\n".join(map(printable, result.as_lines())), as_json=as_json)
    if result.problem:
        raise typer.Exit(ExitStatus.DATA_PROBLEM)


@app.command()
def agent(config: Config = None, as_json: Json = False) -> None:
    """Do this node's share of each backup and restore, until stopped."""
    from messina.cli import journal
    from messina.recovery.agent import serve

    journal.log_as_service()
    serve(load_live_settings(config))
