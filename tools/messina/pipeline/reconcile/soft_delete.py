"""The column in which another tool marks a row as deleted, and keeps the row."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from messina.clients.postgres.sql import identifier, literal
from messina.core.errors import MessinaError
from messina.model.key_text import split_pair
from messina.model.names import spell
from messina.pipeline.compare.columns import NUMBERS, PostgresColumn
from messina.pipeline.compare.documents import by_name

NONE = "none"

_USUAL = re.compile(r"(?i)_*((ab_cdc|sdc|fivetran|peerdb)_)?(is_?)?deleted(_?at|_on)?")
_OF_A_TIME = re.compile(r"(?i).*(_at|_on|deletedat)")
_FALSE = "('', 'false', 'f', '0', 'no', 'n')"
_NOW_AS_TEXT = """to_char(now(), 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"')"""


@dataclass(frozen=True)
class SoftDelete:
    spelling: str
    """As --soft-delete takes it."""
    column: str
    is_set: str
    """SQL on the alias `mirror`, which is never null."""
    deleted: str
    live: str
    """SQL for the values that repair writes."""

    def __str__(self) -> str:
        return self.spelling

    def set_to(self, value: str) -> str:
        return f"{identifier(self.column)} = {value}"


def usual_columns(names: Collection[str]) -> list[str]:
    return [name for name in names if _USUAL.fullmatch(name)]


def choose(
    relation: str, unmapped: Mapping[str, PostgresColumn], given: str | None
) -> SoftDelete | None:
    """Unless told, go by the names that such columns have: a wrong `none` would delete rows."""
    if given is None:
        usual = usual_columns(unmapped)
        if len(usual) > 1:
            raise MessinaError(
                f"Either {spell(usual[0])} or {spell(usual[1])} could mark the deleted rows of"
                f" {relation}",
                f"Name the column with --soft-delete, or give --soft-delete {NONE}.",
            )
        given = spell(usual[0]) if usual else NONE
    if given == NONE:
        return None
    name, equals, values = split_pair(given)
    if (found := by_name(unmapped, name)) is None:
        raise MessinaError(
            f"{relation} has no column {name} besides the source's, to mark its deleted rows",
            f"Name the right column with --soft-delete, or give --soft-delete {NONE}.",
        )
    place = unmapped[found]
    forms = _by_values(place, values) if equals else _by_type(place)
    if forms is None:
        raise MessinaError(
            f"Cannot tell which values of {spell(found)} mark a row of {relation} as deleted",
            f"Write --soft-delete {spell(found)}=DELETED,LIVE, or give --soft-delete {NONE}.",
        )
    test, deleted, live = forms
    is_set = f"(({test.format(f'mirror.{identifier(found)}', deleted)}) IS TRUE)"
    return SoftDelete(given, found, is_set, deleted, live)


def _by_values(place: PostgresColumn, values: str) -> tuple[str, str, str] | None:
    """An empty value for a live row is null."""
    if len(pair := values.split(",")) != 2 or not pair[0] or pair[0] == pair[1]:
        return None
    deleted, live = (f"{literal(text) if text else 'NULL'}::{place.sql_type}" for text in pair)
    return "{0}::text = {1}::text" if place.category == "E" else "{0} = {1}", deleted, live


def _by_type(place: PostgresColumn) -> tuple[str, str, str] | None:
    """The test, the value of a deleted row, and that of a live one."""
    if place.base == "bool":
        return "{0}", "true", "false"
    if place.base in NUMBERS:
        return "{0} <> 0", "1", "0"
    if place.base in ("timestamptz", "timestamp", "date"):
        return "{0} IS NOT NULL", "now()", "NULL"
    if place.category != "S":
        return None
    test = f"lower({{0}}) NOT IN {_FALSE}"
    if _OF_A_TIME.fullmatch(place.name):
        return test, _NOW_AS_TEXT, "NULL"
    return (test, "'true'", "'false'") if usual_columns([place.name]) else None
