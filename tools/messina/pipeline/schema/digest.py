"""The bytes of a version that its seal covers. They are stored in sums, so they must not change.

A null is left out and each value has its widest spelling, so that adding or widening a column
changes no digest. `_valid_to` is left out too: it must be where the next version begins.
"""

from messina.clients.postgres.sql import commas, identifier, literal
from messina.pipeline.schema import layout
from messina.pipeline.schema.layout import Target

_SPELLINGS = {"real": "{}::double precision", "timestamptz": "({} AT TIME ZONE interval '0')"}
_TIME_BYTES = 8
_DAY_MICROSECONDS = 86_400_000_000
_DAYS_TO_2000 = 10_957


def of_version(target: Target) -> str:
    """SQL on a row of history: its `_valid_from`, and then the SHA-256 of all of it."""
    columns = sorted((target.columns | layout.VERSION).items())
    named = (
        f"{literal(identifier(name))} || quote_literal("
        f"{_SPELLINGS.get(sql_type, '{}').format(identifier(name))}::text)"
        for name, sql_type in columns
        if name != "_valid_to"
    )
    text = f"array_to_string(ARRAY['{target.scope}', {commas(named)}], ',')"
    began = "timestamptz_send(coalesce(_valid_from, '-infinity'))"
    return f"{began} || sha256(convert_to({text}, 'UTF8'))"


def day_of(digest: bytes) -> int:
    """On which the version began, since 1970."""
    since_2000 = int.from_bytes(digest[:_TIME_BYTES], "big", signed=True)
    return since_2000 // _DAY_MICROSECONDS + _DAYS_TO_2000
