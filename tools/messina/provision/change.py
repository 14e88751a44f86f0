"""The one answer that every declared resource gives, in check mode and for real."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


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
