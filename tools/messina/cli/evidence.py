"""`messina evidence`."""

from pathlib import Path
from typing import Annotated

import typer

from messina.cli.common import Config, Json, emit, load_settings, printable
from messina.cli.table_options import Until, instant

app = typer.Typer()


@app.command()
def evidence(
    since: Annotated[
        str, typer.Option(metavar="TIME", help="The start, as 2026-01-01T00:00Z, or 90d ago.")
    ],
    until: Until = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a web page with every entry.")
    ] = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Report a period's reconciliations, backups, verifications, drills, restores and erasures."""
    from messina.health.evidence import page, period

    start = instant(since)
    assert start
    found = period.gather(load_settings(config), start, instant(until))
    if html:
        page.write(found, html)
    emit(found.as_json(), "\n".join(map(printable, page.as_lines(found))), as_json=as_json)
    raise typer.Exit(found.exit_status)
