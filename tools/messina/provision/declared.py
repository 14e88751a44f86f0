"""Checks on a list of declared resources."""

from collections import Counter
from collections.abc import Iterable

from messina.core.errors import MessinaError


def require_distinct(kind: str, names: Iterable[str]) -> None:
    """Two entries for one resource would undo each other on every run."""
    for name, count in Counter(names).items():
        if count > 1:
            raise MessinaError(f"The {kind} {name} is listed {count} times", "Keep one entry.")
