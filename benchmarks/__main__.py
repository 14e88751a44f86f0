"""Run the benchmarks named, or all, in the lab, which is started if need be."""

import json
import sys
from dataclasses import asdict
from pathlib import Path

from benchmarks import capture_memory, false_alarms, history_growth, promote, reconcile, streams
from messina.errors import MessinaError
from messina_lab import lifecycle, state
from messina_lab.demo.commands import Commands, Console

_BENCHMARKS = {
    "promote": promote.run,
    "history_growth": history_growth.run,
    "streams": streams.run,
    "capture_memory": capture_memory.run,
    "reconcile": reconcile.run,
    "false_alarms": false_alarms.run,
}
_OUTPUT = Path("build/bench.json")


def main(names: list[str]) -> None:
    if unknown := [name for name in names if name not in _BENCHMARKS]:
        raise MessinaError(f"No benchmark is called {unknown[0]}", f"Try {', '.join(_BENCHMARKS)}.")
    lab = lifecycle.up(state.chosen_name())
    Commands(lab, Console()).playbook("site")
    _OUTPUT.parent.mkdir(exist_ok=True)
    results = []
    for name in names or _BENCHMARKS:
        for result in _BENCHMARKS[name](lab):
            verdict = f"target {result.target} {'met' if result.met else 'missed'}"
            print(
                f"{result.name}: {result.ratio}, {'no target' if result.met is None else verdict}"
            )
            results.append(asdict(result))
        # Each time, so that a later failure loses no figure.
        _OUTPUT.write_text(json.dumps(results, indent=2) + "\n")


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except MessinaError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_status)
