"""One benchmark's outcome, as build/bench.json holds it."""

import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Result:
    name: str
    ratio: float
    target: float
    met: bool
    seconds: float
    peer_seconds: float


def at_most(name: str, target: float, seconds: float, peer_seconds: float) -> Result:
    """The target is a multiple of the peer's time."""
    ratio = seconds / peer_seconds
    return Result(name, round(ratio, 2), target, ratio <= target, seconds, peer_seconds)


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return round(time.perf_counter() - began, 3)
