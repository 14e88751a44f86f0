"""Every benchmark: its names, the lab that it needs, and its sizes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from benchmarks import (
    audit_cost,
    capture,
    capture_memory,
    false_alarms,
    first_load,
    growing_collection,
    help_time,
    history_growth,
    latency,
    many_tables,
    pipeline,
    promote,
    reconcile,
    sync_cost,
    undo_growth,
)
from benchmarks.backup import contest as backup
from benchmarks.fleet import memory, requests
from benchmarks.history import contest as history
from benchmarks.labs import Labs
from benchmarks.restore import files, replay, space
from benchmarks.result import Result, growth


@dataclass(frozen=True)
class Benchmark:
    names: list[str]
    run: Callable[[Labs, int], list[Result]]
    size: int = 0
    """In rows or bytes."""
    second_size: int = 0
    """Ten times the usual one; or a tenth, where that would take most of an hour."""

    @property
    def growth_names(self) -> list[str]:
        return [f"{self.names[0]}_growth"] if self.second_size else []

    def results(self, labs: Labs, *, both_sizes: bool) -> Iterator[Result]:
        yield from (usual := self.run(labs, self.size))
        if both_sizes:
            is_larger = self.second_size > self.size
            second = self.run(labs, self.second_size)
            for result in second:
                if is_larger:
                    yield replace(result, name=f"{result.name}_10x")
                else:  # the targets are not for so little
                    yield replace(result, name=f"{result.name}_tenth", target=None, met=None)
            small, large = (usual, second) if is_larger else (second, usual)
            yield from growth(self.names[0], small[0], large[0])


def _unsized(name: str, run: Callable[[Labs], list[Result]]) -> Benchmark:
    return Benchmark([name], lambda labs, _: run(labs))


# Those that share a lab stand together.
BENCHMARKS = [
    _unsized("help", help_time.run),
    Benchmark(
        ["fleet_requests", "fleet_requests_tenth", "fleet_requests_backup"],
        lambda *_: requests.run(),
    ),
    Benchmark(["fleet_memory", "fleet_memory_growth"], lambda *_: memory.run()),
    _unsized("restore_space", space.run),
    Benchmark(["backup_first", "backup_unchanged"], backup.run, 2 * 10**9, 2 * 10**8),
    Benchmark(["restore"], files.run, 2 * 10**9, 2 * 10**8),
    _unsized("sync_scylla", sync_cost.of_scylla),
    _unsized("promote", promote.run),
    _unsized("promote_scaling", promote.run_with_two_writers),
    _unsized("growing_collection", growing_collection.run),
    _unsized("long_history", history_growth.run),
    Benchmark(["replay"], replay.run, 10**5, 10**6),
    Benchmark(["first_load", "disk"], first_load.run, 10**6, 10**7),
    Benchmark(["reconcile"], reconcile.run, 10**6, 10**7),
    _unsized("reconcile_differing", reconcile.run_when_no_row_is_equal),
    Benchmark(["history"], history.run, 10**6, 10**5),
    Benchmark(["capture"], capture.run, 10**5, 10**6),
    Benchmark(["pipeline"], pipeline.run, 10**5, 10**6),
    _unsized("capture_memory", capture_memory.run),
    _unsized("sync_kafka", sync_cost.of_kafka),
    _unsized("audit_cost", audit_cost.run),
    _unsized("undo_growth", undo_growth.run),
    _unsized("latency", latency.run),
    _unsized("many_streams", latency.run_with_many_streams),
    _unsized("false_alarms", false_alarms.run),
    _unsized("many_tables", many_tables.run),
]
