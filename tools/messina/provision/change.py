"""The one answer that every declared resource gives, in check mode and for real."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from messina.core.errors import MessinaError


@dataclass(frozen=True)
class Change:
    """A resource as it was found and as it should be. An absent one is an empty mapping."""

    before: Mapping[str, Any]
    after: Mapping[str, Any]

    @property
    def changed(self) -> bool:
        return self.before != self.after

    def as_result(self) -> dict[str, Any]:
        """The keys that Ansible reads from a module's result."""
        result: dict[str, Any] = {"changed": self.changed}
        if self.changed:
            result["diff"] = {"before": dict(self.before), "after": dict(self.after)}
        return result


def as_plan(parts: Mapping[str, Iterable[str]]) -> str:
    """Lines under headings. Ansible would print a list with its quotes doubled, spoiling CQL."""
    bodies = {title: "".join(f"\n  {line}" for line in lines) for title, lines in parts.items()}
    return "\n".join(f"{title}:{body}" for title, body in bodies.items() if body)


def combined(changes: Mapping[str, Change]) -> Change:
    """Those that change anything, each under its name."""
    made = {name: change for name, change in changes.items() if change.changed}
    return Change(
        {name: dict(change.before) for name, change in made.items()},
        {name: dict(change.after) for name, change in made.items()},
    )


def require_distinct(kind: str, names: Iterable[str]) -> None:
    """Two entries for one resource would undo each other on every run."""
    for name, count in Counter(names).items():
        if count > 1:
            raise MessinaError(f"The {kind} {name} is listed {count} times", "Keep one entry.")
