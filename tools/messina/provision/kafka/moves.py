"""Moving partitions between brokers, with Kafka's own tools: librdkafka has no call for it."""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile

from confluent_kafka.admin import ConfigResource, ResourceType

from messina.clients.kafka import topics
from messina.clients.kafka.client import REQUEST_SECONDS, connect_admin, kafka_errors
from messina.config.services import KafkaSettings
from messina.core.errors import MessinaError, UnavailableError
from messina.core.files import replace_file
from messina.core.programs import run_program
from messina.core.waiting import attempts
from messina.provision.change import Change

_REASSIGN = "org.apache.kafka.tools.reassign.ReassignPartitionsCommand"
_CONFIGS = "kafka.admin.ConfigCommand"
_MIN_INSYNC = "min.insync.replicas"
_CLUSTER = "org.apache.kafka.tools.ClusterTool"
# Kept until the moves are done, since only `--verify` with this file lifts their throttle.
_MOVES = Path("/var/lib/messina-started/kafka-moves.json")
_TOOL_SECONDS = 600
_LONGEST_SECONDS = 7 * 24 * 3600
_Partition = tuple[str, int]


@dataclass(frozen=True)
class Brokers:
    settings: KafkaSettings
    """A broker's own login, by certificate."""
    java: Sequence[str]
    """A command that runs a class of Kafka's."""

    def rebalance(
        self, staying: Sequence[int], fewest: Callable[[str], int], throttle: int, *, check: bool
    ) -> Change:
        """`throttle` is in bytes a second, for each broker."""
        if _MOVES.exists() and not check:
            self._finish()
        # A partition on the move lists its old and new replicas together.
        if "No partition reassignments" not in self._tool(_REASSIGN, "--list"):
            raise MessinaError(
                "Partitions are being moved already",
                "Run this again once those partitions have moved.",
            )
        admin = connect_admin(self.settings)
        racks, present = topics.racks(admin), topics.replicas(admin)
        if absent := sorted(set(staying) - set(racks)):
            raise UnavailableError(
                f"The broker {absent[0]} is down", "Bring that broker back first."
            )
        moves = plan_placement(present, {broker: racks[broker] for broker in staying}, fewest)
        if moves and not check:
            listed = [{"topic": t, "partition": p, "replicas": r} for (t, p), r in moves.items()]
            replace_file(_MOVES, [json.dumps({"version": 1, "partitions": listed}).encode()])
            file = f"--reassignment-json-file={_MOVES}"
            # Kafka's tool would wait for ever to set the throttle of a broker that is dead.
            all_up = all(broker in racks for partition in moves for broker in present[partition])
            limit = [f"--throttle={throttle}"] if all_up else []
            self._tool(_REASSIGN, "--execute", file, *limit)
            if "rather than" in self._finish():
                raise MessinaError("Some partitions did not move", "Run this again.")
        return Change(
            {f"{topic}/{number}": present[topic, number] for topic, number in moves},
            {f"{topic}/{number}": replicas for (topic, number), replicas in moves.items()},
        )

    def set_min_insync(self, broker: int, count: int, *, check: bool) -> Change:
        """Kafka copies the first broker's value into a cluster setting that outranks the files."""
        resource = ConfigResource(ResourceType.BROKER, str(broker))
        admin = connect_admin(self.settings)
        with kafka_errors("read the brokers' settings"):
            answers = admin.describe_configs([resource], request_timeout=REQUEST_SECONDS)
            found = int(answers[resource].result()[_MIN_INSYNC].value)
        if found != count and not check:
            every_broker = ("--entity-type=brokers", "--entity-default")
            self._tool(_CONFIGS, "--alter", *every_broker, f"--add-config={_MIN_INSYNC}={count}")
        return Change({_MIN_INSYNC: found}, {_MIN_INSYNC: count})

    def forget(self, broker: int) -> None:
        """Or Kafka would count a stopped broker as one that may come back."""
        self._tool(_CLUSTER, "unregister", f"--id={broker}", tolerated="not registered")

    def _finish(self) -> str:
        for _ in attempts(_LONGEST_SECONDS, 5):
            said = self._tool(_REASSIGN, "--verify", f"--reassignment-json-file={_MOVES}")
            if "still in progress" not in said:
                _MOVES.unlink()
                return said
        raise UnavailableError("The partitions are still moving", "Raise kafka_move_throttle.")

    def _tool(self, *words: str, tolerated: str | None = None) -> str:
        client = self.settings.client
        login = {
            "security.protocol": "SSL",
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": client["ssl.ca.location"],
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": client["ssl.key.location"],
        }
        with NamedTemporaryFile("w") as file:
            file.writelines(f"{key}={value}\n" for key, value in login.items())
            file.flush()
            where = f"--bootstrap-server={client['bootstrap.servers']}"
            try:
                command = (*self.java, *words, where, f"--command-config={file.name}")
                return run_program(*command, seconds=_TOOL_SECONDS)
            except MessinaError as error:
                if tolerated and tolerated in error.cause:
                    return ""
                raise


def plan_placement(
    present: Mapping[_Partition, Sequence[int]],
    racks: Mapping[int, str | None],
    fewest: Callable[[str], int],
) -> dict[_Partition, list[int]]:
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


def _share_leadership(moved: Mapping[_Partition, list[int]], led: Counter[int]) -> None:
    """Kafka prefers the first replica."""
    for replicas in moved.values():
        replicas.sort(key=led.__getitem__)
        led[replicas[0]] += 1
