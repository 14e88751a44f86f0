"""Choosing tables and datacenters by glob patterns, such as `shop.*,!shop.tmp_*`."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase

from messina.core.errors import MessinaError
from messina.core.spelling import nearest
from messina.model.names import TableName

_PART = r"(?:[\w*?]|\[!?[\w-]+\])+"
_OF_TABLES = re.compile(rf'!?("?){_PART}\1(?:\.("?){_PART}\2)?')
_MARKS = re.compile(r"[*?\[!,]")
_WORD = re.compile(r"[A-Za-z]{3,}")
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

    def misspelling_of(self, pattern: str, tables: Collection[TableName]) -> str | None:
        """What an exclusion that matches nothing was meant to be, if that would withhold a table.

        One that is like no chosen table withholds nothing yet, and may be for tables to come.
        """
        if not pattern.startswith("!"):
            return None
        chosen = [table for table in tables if self.chooses(table.dotted)]
        if not is_pattern(pattern[1:]):
            spelt = {table.table: f"!{table}" for table in chosen}
            if meant := nearest(pattern[1:].rpartition(".")[2].strip('"'), spelt, likeness=0.8):
                return spelt[meant]
        known = {word for table in tables for word in _WORD.findall(table.dotted)}
        for table in chosen:
            corrected = _respelt(pattern, known, _WORD.findall(table.dotted))
            if self._matches(corrected, table.dotted):
                return corrected
        return None

    def _matches(self, pattern: str, name: str) -> bool:
        glob = pattern.removeprefix("!")
        if self.are_tables:
            glob = glob.replace('"', "") + ("" if "." in glob else ".*")
        return fnmatchcase(name, glob)


def _respelt(pattern: str, known: Collection[str], words: Collection[str]) -> str:
    """With the nearest of `words` in the place of each word that is not `known`."""

    def respell(found: re.Match[str]) -> str:
        word = found[0]
        if word in known:
            return word
        shuffled = (other for other in words if sorted(other) == sorted(word))
        return nearest(word, words, likeness=0.75) or next(shuffled, word)

    return _WORD.sub(respell, pattern)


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
