"""Run the benchmarks named, or all, in the lab, which is started if need be."""

import json
import sys
from dataclasses import asdict
from pathlib import Path

from benchmarks import promote
from messina.errors import MessinaError
from messina_lab import info, lifecycle, state
from messina_lab.demo.commands import Commands, Console

_BENCHMARKS = {"promote": promote.run}
_OUTPUT = Path("build/bench.json")


def main(names: list[str]) -> None:
    if unknown := [name for name in names if name not in _BENCHMARKS]:
        raise MessinaError(f"No benchmark is called {unknown[0]}", f"Try {', '.join(_BENCHMARKS)}.")
    lab = lifecycle.up(state.chosen_name())
    Commands(lab, Console()).playbook("site")
    dsn = info.describe(lab)["postgres"]["dsn"]
    results = [_BENCHMARKS[name](dsn) for name in names or _BENCHMARKS]
    _OUTPUT.parent.mkdir(exist_ok=True)
    _OUTPUT.write_text(json.dumps([asdict(result) for result in results], indent=2) + "\n")
    for result in results:
        verdict = "met" if result.met else "missed"
        print(f"{result.name}: {result.ratio}, target {result.target}, {verdict}")


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except MessinaError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_status)
