"""Which brokers should hold each partition, with as few moves as make their shares even."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from messina.core.errors import MessinaError

Partition = tuple[str, int]


def plan(
    present: Mapping[Partition, Sequence[int]],
    racks: Mapping[int, str | None],
    fewest: Callable[[str], int],
) -> dict[Partition, list[int]]:
    """The partitions that move. `racks` has the brokers that stay, `fewest` a topic's replicas."""
    placed = {key: [b for b in replicas if b in racks] for key, replicas in sorted(present.items())}
    load = Counter(broker for replicas in placed.values() for broker in replicas)

    def shares_a_rack(broker: int, others: Sequence[int]) -> bool:
        return racks[broker] is not None and racks[broker] in {racks[other] for other in others}

    def best_beside(others: Sequence[int]) -> int:
        free = (broker for broker in racks if broker not in others)
        return min(free, key=lambda broker: (shares_a_rack(broker, others), load[broker], broker))

    for (topic, number), replicas in placed.items():
        wanted = max(len(present[topic, number]), fewest(topic))
        if wanted > len(racks):
            raise MessinaError(
                f"The topic {topic} has {wanted} replicas, and only {len(racks)} broker(s) stay",
                "Add a broker first.",
            )
        while len(replicas) < wanted:
            replicas.append(best_beside(replicas))
            load[replicas[-1]] += 1
    for replicas in placed.values():
        for place, broker in enumerate(replicas):
            better = best_beside([other for other in replicas if other != broker])
            if load[broker] - load[better] > 1:
                replicas[place] = better
                load.update({broker: -1, better: 1})
    moved = {key: replicas for key, replicas in placed.items() if replicas != list(present[key])}
    _share_leadership(moved, Counter(placed[key][0] for key in placed.keys() - moved.keys()))
    return moved


def _share_leadership(moved: Mapping[Partition, list[int]], led: Counter[int]) -> None:
    """Kafka prefers the first replica."""
    for replicas in moved.values():
        replicas.sort(key=led.__getitem__)
        led[replicas[0]] += 1
