"""Choosing tables and datacenters by glob patterns, such as `shop.*,!shop.tmp_*`."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase

from messina.core.errors import MessinaError
from messina.model.names import TableName

_PART = r"(?:[\w*?]|\[!?[\w-]+\])+"
_OF_TABLES = re.compile(rf'!?("?){_PART}\1(?:\.("?){_PART}\2)?')
_MARKS = re.compile(r"[*?\[!,]")
_MOST_SHOWN = 10


@dataclass(frozen=True)
class Patterns:
    """The last that matches a name decides. `!` leaves out, from everything if it comes first."""

    written: tuple[str, ...] = ()
    """None at all choose everything."""
    are_tables: bool = False
    """Then they match `keyspace.table` as it is stored, and one with no dot is a keyspace."""

    @classmethod
    def of_names(cls, given: Iterable[str]) -> "Patterns":
        """Each text may have several, between commas."""
        written = tuple(part.strip() for text in given for part in text.split(","))
        if not all(pattern.removeprefix("!") for pattern in written):
            raise MessinaError("A pattern is empty", "Take out the stray comma or `!`.")
        return cls(written)

    @classmethod
    def of_tables(cls, given: Iterable[str]) -> "Patterns":
        written = cls.of_names(given).written
        for pattern in written:
            if not _OF_TABLES.fullmatch(pattern):
                raise MessinaError(
                    f"{pattern!r} is not a pattern of tables",
                    "Write KEYSPACE or KEYSPACE.TABLE, with *, ? and [a-z], and ! to exclude.",
                )
        return cls(written, are_tables=True)

    def __str__(self) -> str:
        return ",".join(self.written)

    def deciding(self, name: str) -> int | None:
        """The place of the last pattern that matches."""
        places = reversed(range(len(self.written)))
        return next((at for at in places if self._matches(self.written[at], name)), None)

    def chooses(self, name: str) -> bool:
        if (at := self.deciding(name)) is not None:
            return not self.written[at].startswith("!")
        return not self.written or self.written[0].startswith("!")

    def select(self, tables: Collection[TableName], kind: str) -> list[TableName]:
        """For one command, where a pattern that matches nothing is a misspelling."""
        unmatched = self.unmatched([table.dotted for table in tables])
        chosen = [table for table in tables if self.chooses(table.dotted)]
        if unmatched or not chosen:
            raise MessinaError(
                f"The pattern {unmatched[0]!r} matches no {kind}"
                if unmatched
                else f"The patterns leave no {kind}",
                f"Names are case-sensitive. The tables are: {some_of(tables)}.",
            )
        return chosen

    def unmatched(self, names: Collection[str]) -> list[str]:
        return [p for p in self.written if not any(self._matches(p, name) for name in names)]

    def _matches(self, pattern: str, name: str) -> bool:
        glob = pattern.removeprefix("!")
        if self.are_tables:
            glob = glob.replace('"', "") + ("" if "." in glob else ".*")
        return fnmatchcase(name, glob)


Choice = TableName | Patterns


def is_pattern(text: str) -> bool:
    return bool(_MARKS.search(text))


def parse_choice(text: str) -> Choice:
    """The tables that a command is given."""
    if "." in text and not is_pattern(text):
        return TableName.parse(text)
    return parse_patterns(text)


def parse_patterns(text: str) -> Patterns:
    """A whole name among them is CQL's spelling, and so is folded."""
    return Patterns.of_tables(map(_folded, text.split(",")))


def _folded(pattern: str) -> str:
    name = pattern.strip().removeprefix("!")
    with suppress(MessinaError):
        return pattern.replace(name, TableName.parse(name).dotted)
    return pattern


def some_of(names: Collection[object]) -> str:
    shown, rest = [*map(str, names)][:_MOST_SHOWN], len(names) - _MOST_SHOWN
    return (", ".join(shown) or "none") + (f" and {rest:,} more" if rest > 0 else "")
