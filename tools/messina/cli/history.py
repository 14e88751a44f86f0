"""`messina changes`."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from messina.cli.common import Config, Json, emit, load_settings, note, printable
from messina.cli.table_options import OneTable, Since, Until, Where, instant

if TYPE_CHECKING:
    from messina.pipeline.history.changes import RowChange, Summary

app = typer.Typer()


@app.command()
def changes(
    table: OneTable,
    key: Annotated[
        list[str] | None,
        typer.Argument(metavar="COLUMN=VALUE", help="Any columns of the primary key."),
    ] = None,
    since: Since = None,
    until: Until = None,
    where: Where = None,
    column: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only the changes of this column.")
    ] = None,
    limit: Annotated[
        int, typer.Option(metavar="N", min=1, max=1_000_000, help="How many changes to list.")
    ] = 50,
    summary: Annotated[
        bool,
        typer.Option("--summary", help="Count the changes by minute, and print the next step."),
    ] = False,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """List a table's changes, oldest first: the first from --since on, or else the latest."""
    from messina.pipeline.commands import find_stopped
    from messina.pipeline.history import commands

    settings = load_settings(config)
    name = find_stopped(settings, table) or settings.one_table(table).name
    asked = commands.Asked(key or (), instant(since), instant(until), where or (), column)
    if summary:
        counted = commands.summarise_changes(settings, name, asked)
        emit(counted, "\n".join(map(printable, _describe_summary(counted))), as_json=as_json)
        return
    found, more = commands.list_changes(settings, name, asked, limit)
    lines = [line for change in found for line in _describe_change(change)] or ["No changes."]
    emit({"changes": found, "more": more}, "\n".join(lines), as_json=as_json)
    if more and not as_json:
        note(f"There are {'later' if since else 'earlier'} changes: raise --limit to see them.")


def _describe_change(change: "RowChange") -> list[str]:
    def shown(value: str | None) -> str:
        return "null" if value is None else printable(json.dumps(value, ensure_ascii=False))

    key = " ".join(f"{printable(name)}={printable(str(v))}" for name, v in change.key.items())
    at = change.at.isoformat(timespec="microseconds")
    origin = " ".join(filter(None, (change.origin, change.correlation_id)))
    before = {name: f"{shown(value)} -> " for name, value in change.before.items()}
    return [
        f"{at}  {change.operation}{' (static)' if change.static else ''}  {key}  {origin}",
        *(
            f"  {printable(name)}: {before.get(name, '')}{shown(value)}"
            for name, value in change.after.items()
        ),
    ]


def _describe_summary(found: "Summary") -> list[str]:
    if not (found.first and found.last):
        return ["No changes."]
    first, last = (at.isoformat(timespec="microseconds") for at in (found.first, found.last))
    return [
        f"{'MINUTE (UTC)':16}  {'INSERTS':>9}  {'UPDATES':>9}  {'DELETES':>9}",
        *(
            f"{m.minute:%Y-%m-%d %H:%M}  {m.inserts:>9,}  {m.updates:>9,}  {m.deletes:>9,}"
            for m in found.by_minute
        ),
        f"{found.changes:,} change(s) of {found.rows:,} row(s), from {first} to {last}.",
        *(f"  {name}: changed {count:,} time(s)" for name, count in found.columns.items()),
        "If only some of them are wrong, choose those with --where, --column or a key.",
        f"To see what undoing them would do: {found.undo_command}",
    ]
