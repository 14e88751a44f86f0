"""How many seconds `messina --help` takes."""

from statistics import median

from benchmarks.labs import Labs
from benchmarks.programs import MESSINA, measure
from benchmarks.result import Result, at_most
from messina.core.errors import DataError


def run(_: Labs) -> list[Result]:
    runs = [measure(MESSINA, "--help") for _ in range(7)]
    if not all("reconcile" in done.output for done in runs):
        raise DataError("The help lacks a command")
    seconds, peak = median(done.seconds for done in runs), max(done.megabytes for done in runs)
    return [at_most("help", 0.3, seconds, seconds=seconds, peak_megabytes=peak)]
