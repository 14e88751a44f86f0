"""How far the nodes have come with a step, in words."""

import time
from collections.abc import Sequence

from rich.filesize import decimal

from messina.backup.cluster.run_record import StepReport

_SHORTEST_GAP_SECONDS, _LONGEST_GAP_SECONDS = 5, 300


class Meter:
    """Sums a step's reports. Its lines thin out as the step goes on, so that a log can have all."""

    def __init__(self) -> None:
        self._began = self._told_at = time.monotonic()
        self._told = ""

    def news(self, reports: Sequence[StepReport | None]) -> str | None:
        at = time.monotonic()
        gap = min(max((at - self._began) / 10, _SHORTEST_GAP_SECONDS), _LONGEST_GAP_SECONDS)
        counted = [r for r in reports if r and r.bytes_in_all and r.state != "failed"]
        if at - self._told_at < gap or not any(r.state == "working" for r in counted):
            return None
        line = _describe(counted, at - self._began)
        if line == self._told:
            return None
        self._told, self._told_at = line, at
        return line


def _describe(reports: Sequence[StepReport], seconds: float) -> str:
    # What is sent again after a hiccup is counted again.
    shares = [(min(r.bytes_done, r.bytes_in_all), r.bytes_in_all) for r in reports]
    done, total = map(sum, zip(*shares, strict=True))
    line = f"{decimal(done)} of {decimal(total)} ({100 * done // total}%)"
    if done == total or not all(moved for moved, _ in shares):
        return line
    # The step ends with its slowest node.
    left = max(seconds * (size - moved) / moved for moved, size in shares)
    return f"{line}, about {_spell(left)} left"


def _spell(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"
