"""Run the benchmarks named, or all, and write build/bench.json."""

import json
import sys
import traceback
from dataclasses import asdict
from pathlib import Path

from benchmarks.catalogue import BENCHMARKS, Benchmark
from benchmarks.labs import Labs
from messina.core.errors import MessinaError

_OUTPUT = Path("build/bench.json")


def main(names: list[str]) -> int:
    chosen, results, status = _choose(names), [], 0
    _OUTPUT.parent.mkdir(exist_ok=True)
    _OUTPUT.write_text("[]\n")
    with Labs() as labs:
        for benchmark, both_sizes in chosen:
            try:
                for result in benchmark.results(labs, both_sizes=both_sizes):
                    print(result, flush=True)
                    results.append(asdict(result))
                    _OUTPUT.write_text(json.dumps(results, indent=2) + "\n")
            except Exception:  # one failure should not cost the others their hours
                traceback.print_exc()
                status = 1
    return status


def _choose(names: list[str]) -> list[tuple[Benchmark, bool]]:
    """In the catalogue's order, each with whether to run it at its second size too."""
    known = [name for benchmark in BENCHMARKS for name in benchmark.names + benchmark.growth_names]
    if unknown := [name for name in names if name not in known]:
        raise MessinaError(f"No benchmark is called {unknown[0]}", f"Try {', '.join(known)}.")
    wanted = set(names or known)
    return [
        (benchmark, not wanted.isdisjoint(benchmark.growth_names))
        for benchmark in BENCHMARKS
        if not wanted.isdisjoint(benchmark.names + benchmark.growth_names)
    ]


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except MessinaError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_status)
