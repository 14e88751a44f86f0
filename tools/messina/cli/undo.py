"""`messina undo`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from messina.cli.common import Config, Json, emit, load_settings, note, printable
from messina.cli.table_options import (
    OneTable,
    Since,
    Until,
    Where,
    instant,
)
from messina.core.errors import ExitStatus

app = typer.Typer()


@app.command()
def undo(
    table: OneTable,
    key: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="COLUMN=VALUE",
            help="Only under this key. Repeat a column to begin the next key.",
        ),
    ] = None,
    since: Since = None,
    until: Until = None,
    where: Where = None,
    column: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Undo only the changes to this column.")
    ] = None,
    keys: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="A CSV file of more keys, whose first line has the columns' names."
        ),
    ] = None,
    revert: Annotated[
        str | None,
        typer.Option(metavar="ID", help="Undo the writes of the earlier undo that has this id."),
    ] = None,
    csv: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the rows to this CSV file.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only show each row as it is and as it will be.")
    ] = False,
    confirm: Annotated[
        str | None,
        typer.Option(metavar="CLUSTER_NAME", help="The cluster's name. Needed to write."),
    ] = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Undo the writes between two times, while writers carry on. Exit 1 if a row is in conflict."""
    from messina.core.files import check_report_is_writable, open_report
    from messina.model.key_text import split_keys
    from messina.recovery.key_file import read_keys
    from messina.recovery.undo import run
    from messina.recovery.undo.request import UndoRequest

    settings = load_settings(config)
    name = settings.one_table(table).name
    overwrites = bool(confirm) and not dry_run
    request = UndoRequest(
        name,
        since=instant(since, overwrites=overwrites),
        until=instant(until, overwrites=overwrites),
        keys=(*split_keys(key or ()), *(read_keys(keys) if keys else ())),
        where=tuple(where or ()),
        columns=tuple(column or ()),
        revert=revert,
        confirm=confirm,
    )
    if csv:
        check_report_is_writable(csv)
    result = run.undo(settings, request, dry_run=dry_run, tell=note)
    fields, lines = result.as_json(), result.as_lines()
    if dry_run:
        words = [
            "messina",
            "undo",
            str(name),
            *(key or ()),
            *(("--keys", str(keys)) if keys else ()),
        ]
        words += [*request.words(result.since, result.until), "--confirm", settings.cluster_name]
        fields["command"] = shlex.join(words)
        lines.append(f"To do that: {fields['command']}")
    emit(fields, "\n".join(map(printable, lines)), as_json=as_json)
    if csv:
        with open_report(csv) as file:
            result.write_csv(file)
    if result.conflicts:
        raise typer.Exit(ExitStatus.DATA_PROBLEM)
