"""What a run's leader can ask of a node. An order's class name is part of the stored format."""

from messina.backup.repository.documents import Part


class Order(Part):
    """Carrying one out twice is harmless, because a node that is killed starts it again."""


class Survey(Order):
    """Answered with `Health`."""


class Health(Part):
    scylla_version: str
    members: dict[str, str]
    """Addresses by host id."""
    down: tuple[str, ...]
    tablet_keyspaces: tuple[str, ...]
    repairing: str | None = None
