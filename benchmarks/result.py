"""One benchmark's outcome, as build/bench.json holds it."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Result:
    name: str
    ratio: float
    target: float | None
    """None for a figure that is only reported."""
    met: bool | None
    raw: dict[str, float]


def at_most(name: str, target: float | None, ratio: float, **raw: float) -> Result:
    met = None if target is None else ratio <= target
    return Result(name, round(ratio, 2), target, met, {k: round(v, 3) for k, v in raw.items()})


def at_least(name: str, target: float, ratio: float, **raw: float) -> Result:
    return replace(at_most(name, target, ratio, **raw), met=ratio >= target)


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began
