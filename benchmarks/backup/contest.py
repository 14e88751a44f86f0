"""Let the tools take turns, and compare them."""

from collections.abc import Sequence
from statistics import median

from benchmarks.backup import medusa, table, trial
from benchmarks.backup.node import Node
from benchmarks.backup.ours import Messina
from benchmarks.backup.trial import Trial
from benchmarks.labs import Labs
from benchmarks.programs import Run
from benchmarks.result import Result, at_least, at_most
from messina.core.errors import MessinaError

_ROUNDS = 3
_LIMIT_MEGABYTES = 200
_UNCHANGED_IN_A_ROUND = 2


def run(labs: Labs, size: int) -> list[Result]:
    node = Node(labs.node())
    medusa.install(node)
    table.fill(node, size)
    # With no agent, the command does the node's share in the process that is measured.
    with node.stopped("messina-agent", "cron"):
        with table.emptied(node):
            ours_empty = [trial.run(node, Messina, repeats=0) for _ in range(_ROUNDS)]
        ours, peer, bare = _take_turns(node)
    files = table.files(node)
    first = _medians(_firsts(ours), _firsts(peer))
    empty = median(done.seconds for done in _firsts(ours_empty))
    unchanged = _medians(_repeats(ours), _repeats(peer))
    if (net := first["seconds"] - empty) <= 0:
        raise MessinaError("The data took no time to back up", "Measure more of it.")
    return [
        at_least(
            "backup_first",
            0.9,
            median(bare) / net,
            **first,
            empty_seconds=empty,
            bare_seconds=median(bare),
            data_megabytes=sum(files.values()) / 10**6,
            files=len(files),
        ),
        at_least(
            "backup_unchanged", 3, unchanged["peer_seconds"] / unchanged["seconds"], **unchanged
        ),
        at_most("backup_memory", 1, first["peak_megabytes"] / _LIMIT_MEGABYTES),
    ]


def _take_turns(node: Node) -> tuple[list[Trial], list[Trial], list[float]]:
    ours, peer, bare = [], [], []
    for _ in range(_ROUNDS):
        ours.append(trial.run(node, Messina, _UNCHANGED_IN_A_ROUND))
        peer.append(trial.run(node, medusa.Medusa, _UNCHANGED_IN_A_ROUND))
        bare.append(trial.bare_seconds(node))
    return ours, peer, bare


def _firsts(trials: Sequence[Trial]) -> list[Run]:
    return [each.first for each in trials]


def _repeats(trials: Sequence[Trial]) -> list[Run]:
    return [done for each in trials for done in each.unchanged]


def _medians(ours: Sequence[Run], peer: Sequence[Run]) -> dict[str, float]:
    return {
        "seconds": median(done.seconds for done in ours),
        "cpu_seconds": median(done.cpu_seconds for done in ours),
        "peak_megabytes": max(done.megabytes for done in ours),
        "peer_peak_megabytes": max(done.megabytes for done in peer),
        "peer_seconds": median(done.seconds for done in peer),
        "peer_cpu_seconds": median(done.cpu_seconds for done in peer),
    }
