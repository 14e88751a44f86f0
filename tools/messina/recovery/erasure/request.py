"""What the operator asked to have erased."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from messina.core.errors import MessinaError
from messina.model.key_text import split_keys
from messina.model.names import TableName
from messina.recovery.key_file import read_keys


@dataclass(frozen=True)
class TypedKey:
    place: str
    """Names it in messages, which must not repeat a value."""
    words: tuple[str, ...]


@dataclass(frozen=True)
class ErasureRequest:
    keys: Mapping[TableName, Sequence[TypedKey]]
    column: str | None = None
    """To purge from the one table, which then has no keys."""
    at_source: bool = False
    reason: str = ""
    confirm: str | None = None


def gather(
    table: str | None, words: Sequence[str], file: Path | None, column: str | None
) -> dict[TableName, list[TypedKey]]:
    if column and (not table or words or file):
        raise MessinaError("--column takes one table, and no key", "Write KS.T --column NAME.")
    if not (column or words or file):
        raise MessinaError("There is nothing to erase", "Give a key, --keys FILE or --column NAME.")
    keys: dict[TableName, list[TypedKey]] = defaultdict(list)
    if table:
        typed = enumerate(split_keys(words), 1)
        keys[TableName.parse(table)] = [TypedKey(f"key {n}", key) for n, key in typed]
    for number, key in enumerate(read_keys(file) if file else (), 1):
        place = f"key {number} of {file}"
        name, own = (TableName.parse(table), key) if table else _with_its_table(place, key)
        keys[name].append(TypedKey(place, own))
    return keys


def _with_its_table(place: str, key: Sequence[str]) -> tuple[TableName, tuple[str, ...]]:
    """Other tables' columns are left empty."""
    given = [word.partition("=") for word in key if word.partition("=")[2]]
    tables = [value.strip() for name, _, value in given if name.strip().lower() == "table"]
    if len(tables) != 1:
        raise MessinaError(
            f"No table is named for {place}",
            "Name a table before --keys, or give the file a column called table.",
        )
    words = ("".join(cell) for cell in given if cell[0].strip().lower() != "table")
    return TableName.parse(tables[0]), tuple(words)
