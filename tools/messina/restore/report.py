"""A restore's plan or result, in words."""

from collections.abc import Mapping
from typing import Any


def as_lines(result: Mapping[str, Any]) -> list[str]:
    into = f" into {result['into']}" if result["into"] != result["table"] else ""
    what = f"{result['table']}{into} from backup {result['backup']}"
    if result["restored"]:
        lines = [
            f"Restored {what}.",
            f"Point reached: {result['point_reached']}.",
            f"Read back {result['partitions_checked']} sampled partition(s).",
            result["fresh_backup"] and f"Fresh backup: {result['fresh_backup']}.",
            result["way_back"],
        ]
    else:
        lines = [
            f"Would restore {what}, as of {result['point_reached']}:",
            *(f"{number}. {step}" for number, step in enumerate(result["steps"], 1)),
        ]
    return [*filter(None, lines), *(f"Warning: {warning}" for warning in result["warnings"])]
