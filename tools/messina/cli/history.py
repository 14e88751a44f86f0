"""The commands that search history, and erase from it."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from messina.cli.common import Config, Json, emit, load_settings, note, printable
from messina.cli.table_options import OneTable, Since, Until, Where, instant, table_names
from messina.core.errors import ExitStatus

if TYPE_CHECKING:
    from messina.pipeline.history.changes import RowChange, Summary
    from messina.pipeline.history.commands import Erasure

app = typer.Typer()

_KEY = "COLUMN=VALUE"


@app.command()
def changes(
    table: OneTable,
    key: Annotated[
        list[str] | None, typer.Argument(metavar=_KEY, help="Any columns of the primary key.")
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
        bool, typer.Option("--summary", help="Count them by minute, and print the next step.")
    ] = False,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """List a table's changes, oldest first: the first from --since on, or else the latest."""
    from messina.pipeline.history import commands

    settings = load_settings(config)
    (name,) = table_names(settings, table)
    asked = commands.Asked(key or (), instant(since), instant(until), where or (), column)
    if summary:
        counted = commands.summarise_changes(settings, name, asked)
        emit(counted, "\n".join(map(printable, _describe_summary(counted))), as_json=as_json)
        return
    found, more = commands.list_changes(settings, name, asked, limit)
    lines = [line for change in found for line in _describe_change(change)] or ["No changes."]
    emit({"changes": found, "more": more}, "\n".join(lines), as_json=as_json)
    if more and not as_json:
        note(f"There are {'later' if since else 'earlier'} ones: raise --limit to see them.")


@app.command()
def erase(
    table: OneTable,
    key: Annotated[
        list[str],
        typer.Argument(
            metavar=_KEY, help="A whole partition key, and any leading clustering columns."
        ),
    ],
    confirm: Annotated[
        str | None,
        typer.Option(metavar="CLUSTER_NAME", help="The cluster's name. Needed to erase."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count what would go.")] = False,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Remove a key from the replica, history and every other PostgreSQL table of Messina's."""
    from messina.pipeline.history import commands

    settings = load_settings(config)
    (name,) = table_names(settings, table)
    erased = commands.erase(settings, name, key, confirm=confirm, dry_run=dry_run)
    emit(erased, "\n".join(_describe_erasure(erased)), as_json=as_json)
    if erased.not_searched:
        raise typer.Exit(ExitStatus.INCONCLUSIVE)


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
        f"To see what undoing them would do: {found.undo_command}",
    ]


def _describe_erasure(erased: "Erasure") -> list[str]:
    verb = "Would erase" if erased.dry_run else "Erased"
    lines = [f"{verb} {count:,} rows in {table}" for table, count in erased.rows.items()]
    lines = lines or ["PostgreSQL has nothing of that key."]
    lines += [f"Not searched, since it has another key: {table}" for table in erased.not_searched]
    lines.append("Copies elsewhere:")
    for copy in erased.copies:
        until = f"expires by {copy.expires_at.isoformat()}" if copy.expires_at else ""
        lines.append(f"  {copy.place}: {', '.join(filter(None, (until, copy.note)))}")
    return lines
