"""SQL that finds the rows of a key that an operator gave."""

from messina.clients.postgres.natural_types import natural_type, wire_type
from messina.clients.postgres.sql import identifier
from messina.model.key_text import Key
from messina.pipeline.schema import layout


class KeyFilter:
    """Its conditions take `parameters` as the statement's first."""

    def __init__(self, key: Key) -> None:
        self.parameters = [column.codec.read(cell) for column, cell in key.items()]
        self._wire = {c: f"${n}::{wire_type(c)}" for n, c in enumerate(key, start=1)}

    def natural(self, row: str) -> str:
        """For replica and history. True also of a key that PostgreSQL cannot tell from this one."""
        tests = (
            f"{row}.{identifier(column.name)} = ({natural_type(column).from_wire.format(wire)})"
            for column, wire in self._wire.items()
        )
        return " AND ".join(tests) or "true"

    def staged(self) -> str:
        return " AND ".join(f"{layout.staged_column(c)} = {wire}" for c, wire in self._wire.items())

    def is_ambiguous(self) -> str:
        return layout.any_ambiguous(self._wire) or "false"
