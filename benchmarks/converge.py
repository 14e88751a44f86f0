"""site.yml with nothing to change, beside its first run."""

from benchmarks.labs import Labs, converge
from benchmarks.result import Result, at_most, timed
from messina.core.errors import DataError


def run(labs: Labs) -> list[Result]:
    lab, first = labs.renew("whole")
    output: list[str] = []
    seconds = timed(lambda: output.extend(converge(lab)))
    if sum(" changed=0 " in line for line in output) != len(lab.hosts):
        raise DataError("The second run changed something", f"See {lab.directory}/demo.log.")
    return [at_most("converge", 0.2, seconds / first, seconds=seconds, peer_seconds=first)]
