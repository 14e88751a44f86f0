"""The arguments that the commands about replicated tables share."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from messina.config.settings import Settings
    from messina.model.names import TableName

OneTable = Annotated[str, typer.Argument(metavar="KS.T")]
TABLES_HELP = "Names, or patterns in quotes, as 'shop.*,!shop.tmp_*'."
SomeTables = Annotated[list[str], typer.Argument(metavar="KS.T...", help=TABLES_HELP)]
AnyTables = Annotated[
    list[str] | None, typer.Argument(metavar="KS.T...", help=f"{TABLES_HELP} Default: every table.")
]
_TIME = "as 2026-03-01T12:00Z, or 15m for that long ago"
Since = Annotated[str | None, typer.Option(metavar="TIME", help=f"The start, {_TIME}.")]
Until = Annotated[str | None, typer.Option(metavar="TIME", help=f"The end, {_TIME}.")]
Where = Annotated[
    list[str] | None,
    typer.Option(metavar="COLUMN=VALUE", help="Only the writes that set this value."),
]
Timeout = Annotated[str, typer.Option(metavar="DURATION", help="How long to wait, as 90s or 2h.")]


def seconds(given: str) -> float:
    from messina.config.quantities import parse_seconds

    try:
        return parse_seconds(given)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None


def as_one_list(words: list[str] | None) -> str | None:
    """Several words mean the same as one with commas."""
    return ",".join(words) if words else None


def table_names(settings: "Settings", words: list[str] | None) -> list["TableName"]:
    return [chosen.name for chosen in settings.select_tables(as_one_list(words))]


def instant(given: str | None, *, overwrites: bool = False) -> datetime | None:
    from messina.config.moments import parse_moment

    return None if given is None else parse_moment(given, overwrites=overwrites)
