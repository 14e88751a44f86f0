"""`messina_tables` as it is written, with patterns, and the plain list that it stands for."""

from collections.abc import Collection, Mapping, Sequence
from copy import deepcopy
from typing import Any

from messina.core.errors import MessinaError
from messina.model.names import TableName
from messina.model.patterns import Patterns, is_pattern, parse_patterns, some_of

Entry = Mapping[str, Any]
_OF_ONE_TABLE = ("replica_table", "history_table", "stage_table")


class _StandIn(TableName):
    """Has a pattern's options checked as a table's are, and reads as the pattern in an error."""

    def __str__(self) -> str:
        return self.keyspace


def _has_pattern(entry: object) -> bool:
    return isinstance(entry, Mapping) and is_pattern(str(entry.get("name", "")))


class TableList:
    """The entries' patterns are one sequence, in which the last that matches a table decides."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self.named = [entry for entry in entries if not _has_pattern(entry)]
        parts = [(part, e) for e in entries if _has_pattern(e) for part in _parse(e).written]
        self.patterns = Patterns(tuple(part for part, _ in parts), are_tables=True)
        self._owners = [entry for _, entry in parts]
        if parts and parts[0][0].startswith("!"):
            raise MessinaError(
                f"In messina_tables, {parts[0][0]} has no pattern before it to exclude from",
                "Put a pattern that includes tables first, as in shop.*,!shop.tmp_*.",
            )

    def matched(self, names: Collection[TableName]) -> dict[TableName, Entry]:
        """A table's own entry has the last word, and takes nothing from a pattern."""
        own = {TableName.parse(entry["name"]) for entry in self.named}
        found: dict[TableName, Entry] = {}
        for name in sorted({*names} - own):
            at = self.patterns.deciding(name.dotted)
            if at is not None and not self.patterns.written[at].startswith("!"):
                found[name] = {**deepcopy(self._owners[at]), "name": str(name)}
        return found

    def require_matches(self, names: Collection[TableName]) -> list[str]:
        """Return warnings. An exclusion with wildcards may be for tables that come and go."""
        own = [TableName.parse(entry["name"]).dotted for entry in self.named]
        if both := [name for name in own if f"!{name}" in self.patterns.written]:
            raise MessinaError(
                f"messina_tables both lists and excludes {both[0]}",
                "Remove either the table's entry or the exclusion.",
            )
        warnings = []
        for pattern in self.patterns.unmatched([name.dotted for name in names]):
            problem = f"In messina_tables, {pattern} matches no table"
            if meant := self.patterns.misspelling_of(pattern, names):
                raise MessinaError(
                    f"{problem} (did you mean {meant}?)", "Correct the exclusion, or take it out."
                )
            if not (pattern.startswith("!") and is_pattern(pattern[1:])):
                keyspaces = some_of(sorted({name.keyspace for name in names}))
                raise MessinaError(
                    problem,
                    "Correct the pattern, or take it out. Names are case-sensitive. The keyspaces"
                    f" are: {keyspaces}.",
                )
            warnings.append(f"{problem}.")
        return warnings


def with_stand_ins(entries: Any) -> Any:
    """For checking the entries, whatever their shape, before anything is known of the cluster."""
    if not isinstance(entries, list):
        return entries
    TableList(entries)
    return [e | {"name": _StandIn(e["name"], "")} if _has_pattern(e) else e for e in entries]


def _parse(entry: Entry) -> Patterns:
    text = str(entry["name"])
    patterns = parse_patterns(text)
    if len(entry) > 1 and all(part.startswith("!") for part in patterns.written):
        raise MessinaError(
            f"In messina_tables, {text} only excludes",
            "Leave only `name` in that entry, since an exclusion takes no options.",
        )
    own = [key for key in _OF_ONE_TABLE if entry.get(key)]
    # Connect must have been given the vendor's jars before the pattern is matched.
    if own := own + ["capture: connector"] * (entry.get("capture") == "connector"):
        raise MessinaError(
            f"In messina_tables, the pattern {text} has `{own[0]}`, which is for one table",
            "Give that table an entry of its own.",
        )
    return patterns
