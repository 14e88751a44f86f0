"""CQL names, as people spell them and as the database stores them."""

import re
from dataclasses import dataclass

from messina.core.errors import MessinaError

_IDENTIFIER = r'\s*(?:"((?:[^"]|"")+)"|([A-Za-z][A-Za-z0-9_]*))\s*'
_NEEDS_NO_QUOTES = re.compile(r"[a-z][a-z0-9_]*")
_CDC_LOG_SUFFIX = "_scylla_cdc_log"


def quote(name: str) -> str:
    """Quote a stored name for use in a CQL statement."""
    return '"' + name.replace('"', '""') + '"'


def unquote(word: str) -> str:
    """The stored name in a word that the server wrote, which needs no folding."""
    return word[1:-1].replace('""', '"') if word.startswith('"') else word


def spell(name: str) -> str:
    """Spell a stored name as a person would: quoted only where its case or characters need it."""
    return name if _NEEDS_NO_QUOTES.fullmatch(name) else quote(name)


def parse_identifier(spelling: str) -> str:
    """Return the stored name: CQL folds a name to lower case unless it is quoted."""
    match = re.fullmatch(_IDENTIFIER, spelling)
    if not match:
        raise MessinaError(
            f"{spelling!r} is not a CQL name",
            "Put it in double quotes if it has anything but letters, digits and underscores.",
        )
    return _stored(match[1], match[2])


def _stored(quoted: str | None, bare: str) -> str:
    return quoted.replace('""', '"') if quoted else bare.lower()


@dataclass(frozen=True, order=True)
class TableName:
    """A table's stored keyspace and name. `str()` gives the spelling that `parse` reads."""

    keyspace: str
    table: str

    @classmethod
    def parse(cls, spelling: str) -> "TableName":
        match = re.fullmatch(rf"{_IDENTIFIER}\.{_IDENTIFIER}", spelling)
        if not match:
            raise MessinaError(
                f"{spelling!r} is not a table name",
                'Write keyspace.table, and quote a mixed-case part: shop."UserEvents".',
            )
        return cls(_stored(match[1], match[2]), _stored(match[3], match[4]))

    def __str__(self) -> str:
        return f"{spell(self.keyspace)}.{spell(self.table)}"

    @property
    def cql(self) -> str:
        return f"{quote(self.keyspace)}.{quote(self.table)}"

    @property
    def dotted(self) -> str:
        """Unquoted, with its case kept: the topic's name, and the table's key in stored state."""
        return f"{self.keyspace}.{self.table}"

    @property
    def cdc_log(self) -> "TableName":
        return TableName(self.keyspace, self.table + _CDC_LOG_SUFFIX)

    @property
    def is_cdc_log(self) -> bool:
        return self.table.endswith(_CDC_LOG_SUFFIX)
