"""A restore's plan or result, in words."""

from collections.abc import Iterator, Mapping
from typing import Any

_GAPS_SHOWN = 10


def as_lines(result: Mapping[str, Any]) -> list[str]:
    if "joined" in result:
        return [f"That restore was already running, as {result['joined']}.", *result["summary"]]
    describe = _done if result["restored"] else _planned
    lines = [line for table in result["tables"] for line in describe(table)]
    if result.get("fresh_backup"):
        lines.append(f"Fresh backup: {result['fresh_backup']}.")
    if result["skipped"]:
        lines.append(f"Not loaded, as ScyllaDB derives them: {', '.join(result['skipped'])}.")
    return [*filter(None, lines), *(f"Warning: {warning}" for warning in result["warnings"])]


def _what(table: Mapping[str, Any]) -> str:
    keys = f"{table['keys']} key(s) of " if "keys" in table else ""
    into = f" into {table['into']}" if table["into"] != table["table"] else ""
    return f"{keys}{table['table']}{into} from backup {table['backup']}"


def _planned(table: Mapping[str, Any]) -> Iterator[str]:
    yield f"Would restore {_what(table)}, as of {table['point_reached']}:"
    yield from (f"{number}. {step}" for number, step in enumerate(table["steps"], 1))


def _done(table: Mapping[str, Any]) -> Iterator[str]:
    yield f"Restored {_what(table)}."
    yield f"Point reached: {table['point_reached']}, after {table['events']:,} replayed write(s)."
    if "keys" in table:
        yield f"Undid {table['mistakes']:,} write(s), by writing {table['rows_written']:,} row(s)."
        return
    yield f"Read back {table['partitions_checked']} sampled partition(s)."
    if table["later_writes"]:
        yield (
            f"Discarded {table['later_writes']:,} later write(s):"
            f" `messina recover discarded {table['into']}` prints them."
        )
    if gaps := table["sequence_gaps"]:
        yield f"Gaps in {gaps['column']}: {gaps['count']:,}."
        for gap in gaps["listed"][:_GAPS_SHOWN]:
            key = " ".join(f"{name}={value!r}" for name, value in gap["key"].items())
            yield f"  {key} lacks {gap['from']} to {gap['through']}"
    yield table["way_back"]
