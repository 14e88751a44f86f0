"""Choosing tables and datacenters by glob patterns, such as `shop.*,!shop.tmp_*`."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase

from messina.core.errors import MessinaError

_PART = r"(?:[\w*?]|\[!?[\w-]+\])+"
_OF_TABLES = re.compile(rf'!?("?){_PART}\1(?:\.("?){_PART}\2)?')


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

    def chooses(self, name: str) -> bool:
        for pattern in reversed(self.written):
            if self._matches(pattern, name):
                return not pattern.startswith("!")
        return not self.written or self.written[0].startswith("!")

    def unmatched(self, names: Collection[str]) -> list[str]:
        return [p for p in self.written if not any(self._matches(p, name) for name in names)]

    def _matches(self, pattern: str, name: str) -> bool:
        glob = pattern.removeprefix("!")
        if self.are_tables:
            glob = glob.replace('"', "") + ("" if "." in glob else ".*")
        return fnmatchcase(name, glob)
