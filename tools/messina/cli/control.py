"""The commands that act on tables' flows."""

from typing import Annotated

import typer

from messina.cli.common import Config, Json, load_settings
from messina.cli.table_options import SomeTables, Timeout, seconds, table_names
from messina.cli.table_status import show, wait_and_show

app = typer.Typer()


@app.command()
def pause(tables: SomeTables, config: Config = None, as_json: Json = False) -> None:
    """Stop reading a table and its log until it is resumed."""
    _set_paused(tables, config, as_json, paused=True)


@app.command()
def resume(tables: SomeTables, config: Config = None, as_json: Json = False) -> None:
    """Continue replicating a paused table, from where it stopped."""
    _set_paused(tables, config, as_json, paused=False)


@app.command()
def resync(
    tables: SomeTables, timeout: Timeout = "24h", config: Config = None, as_json: Json = False
) -> None:
    """Read every row of a table again, from the start.

    The pipeline's hosts do the work, and go on if this command is stopped.
    """
    from messina.pipeline import commands

    settings, limit = load_settings(config), seconds(timeout)
    names = table_names(settings, tables)
    for name in names:
        commands.request_resync(settings, name)
    wait_and_show(settings, names, limit, as_json)


@app.command()
def backfill(
    tables: SomeTables, timeout: Timeout = "24h", config: Config = None, as_json: Json = False
) -> None:
    """Follow a table's backfill or resync to its end. It starts neither."""
    settings = load_settings(config)
    wait_and_show(settings, table_names(settings, tables), seconds(timeout), as_json)


@app.command()
def load(
    tables: SomeTables,
    accept_counts: Annotated[
        bool,
        typer.Option(
            "--accept-counts",
            help="Load the table even if its row count is past min_row_ratio or max_row_ratio.",
        ),
    ] = False,
    timeout: Timeout = "24h",
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Load a table with `capture: compare` now, ahead of its schedule."""
    from messina.pipeline import commands

    settings, limit = load_settings(config), seconds(timeout)
    names = commands.prepare_loads(settings, ",".join(tables), accept_counts=accept_counts)
    wait_and_show(settings, names, limit, as_json)


def _set_paused(tables: list[str], config: Config, as_json: bool, *, paused: bool) -> None:
    from messina.pipeline import commands

    settings = load_settings(config)
    names = table_names(settings, tables)
    show([commands.set_paused(settings, name, paused=paused) for name in names], as_json)
