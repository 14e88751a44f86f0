"""What each release of ScyllaDB can do. No other module compares its versions."""

import re
from dataclasses import dataclass

from messina.clients.scylla.cql import Cql, CqlRefusedError
from messina.clients.scylla.grants import grant
from messina.core.errors import MessinaError

_VERSION = re.compile(r"(\d+)\.(\d+)(?:\.(\d+))?")
_LAST_OPEN_SOURCE = (6, 2)
_FIRST_BY_YEAR = (2025, 1)
_FIRST_WITH_CDC_ON_TABLETS = (2025, 4)
_FIRST_WITH_INCREMENTAL_REPAIR = (2026, 1)
# Before these patches a load skips a file's rows in its second tablet, and still succeeds.
# That is the vendor's issue 26979. It was never fixed in 6.2.
_TABLET_LOADS_FIXED_IN = {(2025, 1): 11, (2025, 2): 5, (2025, 3): 5}


@dataclass(frozen=True, order=True)
class Release:
    line: tuple[int, int]
    patch: int

    @classmethod
    def parse(cls, version: str) -> "Release":
        """From what a node reports, such as `2026.1.11-0.20260816.0123abcd`."""
        if not (found := _VERSION.match(version)):
            raise MessinaError(
                f"{version!r} is not a version of ScyllaDB", "Check that scylla.hosts run ScyllaDB."
            )
        return cls((int(found[1]), int(found[2])), int(found[3] or 0))

    def __str__(self) -> str:
        return f"{self.line[0]}.{self.line[1]}.{self.patch}"

    @property
    def is_supported(self) -> bool:
        return self.line == _LAST_OPEN_SOURCE or self.line >= _FIRST_BY_YEAR

    @property
    def describes_roles(self) -> bool:
        """Whether DESCRIBE SCHEMA has the roles, their grants and, if asked, their passwords."""
        return self.line >= _FIRST_BY_YEAR

    @property
    def takes_hashed_passwords(self) -> bool:
        return self.line >= _FIRST_BY_YEAR

    @property
    def repairs_tablets_in_one_call(self) -> bool:
        """Otherwise each node repairs its own part of a tablet table, as of a vnode table."""
        return self.line >= _FIRST_BY_YEAR

    @property
    def repairs_tablets_incrementally(self) -> bool:
        """Unless it is asked for a full repair."""
        return self.line >= _FIRST_WITH_INCREMENTAL_REPAIR

    @property
    def has_cdc_on_tablets(self) -> bool:
        return self.line >= _FIRST_WITH_CDC_ON_TABLETS

    @property
    def tablet_load_fix(self) -> "Release | None":
        """The nearest release that loads every row into tablets, unless this one does."""
        line = max(self.line, _FIRST_BY_YEAR)
        fixed = Release(line, _TABLET_LOADS_FIXED_IN.get(line, 0))
        return fixed if self < fixed else None

    def reads_files_of(self, writer: "Release") -> bool:
        """A newer line may write SSTables, and describe tables, in a form that this one lacks."""
        return self.line >= writer.line


def read_release(cql: Cql) -> Release:
    """Of the node that answers for the schema."""
    try:
        [(version,)] = cql.read_system("SELECT version FROM system.versions WHERE key = 'local'")
    except CqlRefusedError as error:
        raise CqlRefusedError(
            f"Cannot read ScyllaDB's version. {error.cause}",
            f"If this is ScyllaDB, run: {grant(cql.user or '', 'system.versions')}",
        ) from error
    return Release.parse(version)
