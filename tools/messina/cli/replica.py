"""The commands that look at the replica."""

import typer

from messina.cli.common import Config, Json, load_settings
from messina.cli.table_options import AnyTable, Timeout, seconds, table_names
from messina.cli.table_status import exit_if_incomplete, show, wait_and_show
from messina.errors import ExitStatus

app = typer.Typer()


@app.command()
def status(table: AnyTable = None, config: Config = None, as_json: Json = False) -> None:
    """Show how far each replica is behind, and what holds it up."""
    from messina.operations import replica

    settings = load_settings(config)
    tables = replica.status(settings, table_names(settings, table))
    show(tables, as_json)
    exit_if_incomplete(tables)
    if any(found.problems for found in tables):
        raise typer.Exit(ExitStatus.INCONCLUSIVE)


@app.command()
def wait(
    table: AnyTable = None, timeout: Timeout = "10m", config: Config = None, as_json: Json = False
) -> None:
    """Wait until the backfill and every write so far are in PostgreSQL."""
    settings = load_settings(config)
    wait_and_show(settings, table_names(settings, table), seconds(timeout), as_json)
