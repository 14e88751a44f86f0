"""Which hosts a lab has, and what each one runs."""

from dataclasses import dataclass

MAX_SCYLLA_NODES = 9


@dataclass(frozen=True)
class Host:
    name: str
    number: int
    """The last part of its address."""
    groups: tuple[str, ...]


def hosts(scylla_nodes: int) -> tuple[Host, ...]:
    return (
        *(Host(f"scylla{n}", 10 + n, ("scylla",)) for n in range(1, scylla_nodes + 1)),
        Host("stream1", 21, ("kafka", "schema_registry", "kafka_connect")),
        Host("warehouse1", 31, ("postgres", "pipeline")),
    )
