"""The commands that look at the replica."""

import sys
import time
from typing import Annotated

import typer

from messina.cli.common import Config, Json, load_settings
from messina.cli.table_options import AnyTables, Timeout, as_one_list, seconds, table_names
from messina.cli.table_status import wait_and_show

_WATCH_SECONDS = 5
_CLEAR_SCREEN = "\x1b[H\x1b[2J"

app = typer.Typer()


@app.command()
def status(
    tables: AnyTables = None,
    watch: Annotated[bool, typer.Option("--watch", help="Keep the screen up to date.")] = False,
    tables_only: Annotated[
        bool,
        typer.Option("--tables-only", help="Leave out backups and hosts, as naming a table does."),
    ] = False,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Show the replicas, the backups and the hosts on one screen."""
    from messina.cli import status_screen
    from messina.config.settings import need
    from messina.health.status import EVERYTHING, StatusReader, choose

    settings = load_settings(config)
    is_narrow = bool(tables) or tables_only
    if is_narrow or not settings.backup:
        need(settings.postgres, "postgres")
    sections = ["postgres", "restores"] if is_narrow else EVERYTHING
    listed, stopped = choose(settings, as_one_list(tables))
    reader = StatusReader(settings, listed, sections, stopped)
    while watch:
        status = reader.read()
        if sys.stdout.isatty() and not as_json:
            print(_CLEAR_SCREEN, end="")
        status_screen.show(status, as_json=as_json)
        sys.stdout.flush()
        time.sleep(_WATCH_SECONDS)
    status = reader.read()
    status_screen.require_something(status)
    status_screen.show(status, as_json=as_json)
    status_screen.exit_if_troubled(status)


@app.command()
def wait(
    tables: AnyTables = None,
    audited: Annotated[
        bool,
        typer.Option(
            "--audited",
            help="Also wait for the audit, which finds late writes on any node.",
        ),
    ] = False,
    timeout: Timeout = "10m",
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Wait until the backfill and every write so far are in PostgreSQL."""
    settings = load_settings(config)
    wait_and_show(
        settings, table_names(settings, tables), seconds(timeout), as_json, audited=audited
    )
