"""The keys that differed in a scan. They wait in PostgreSQL, so any number survives a kill."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from messina.clients.postgres.connection import Connection, value
from messina.model.table import RowShape
from messina.pipeline.compare import cells
from messina.pipeline.compare.cells import Key

_TABLE = "cdc_metadata.reconciliation_suspects"
_OURS = "run_id = $1 AND is_static = $2"
_KEYS_PER_INSERT = 2000
_BATCH_KEYS, _BATCH_CELLS, _BATCH_BYTES = 50_000, 2_000_000, 2**24


def batch_size(shape: RowShape) -> int:
    """Each batch costs one wait, and memory for a hash of each of its cells."""
    return min(_BATCH_KEYS, _BATCH_CELLS // len(shape.columns))


@dataclass(frozen=True)
class Suspects:
    db: Connection
    run_id: int
    shape: RowShape

    def add(self, keys: Iterable[Key]) -> None:
        remaining, shape = iter(keys), self.shape
        while some := list(islice(remaining, _KEYS_PER_INSERT)):
            self.db.execute(
                f"""INSERT INTO {_TABLE} (run_id, is_static, table_name, row_key, framed_key)
                SELECT $1, $2, $3, * FROM unnest($4::bytea[], $5::bytea[])
                ON CONFLICT DO NOTHING""",
                [
                    *(self.run_id, shape.static, shape.table.name.dotted),
                    [cells.row_key(shape, key) for key in some],
                    list(map(cells.frame, some)),
                ],
            )

    def count(self) -> int:
        counted = f"SELECT count(*) FROM {_TABLE} WHERE {_OURS}"
        return int(value(self.db, counted, self.run_id, self.shape.static))

    def batches(self) -> Iterator[tuple[list[Key], bytes]]:
        """Each with what `remove_through` takes."""
        after = b""
        while rows := self.db.execute(
            f"""SELECT digest, framed_key FROM (
                SELECT *, sum(length(framed_key)) OVER (ORDER BY digest) AS bytes FROM {_TABLE}
                WHERE {_OURS} AND digest > $3 ORDER BY digest LIMIT {batch_size(self.shape)}
            ) AS next WHERE bytes < {_BATCH_BYTES} ORDER BY digest""",
            [self.run_id, self.shape.static, after],
            binary=True,
        ).fetchall():
            after, length = rows[-1][0], len(self.shape.key)
            yield [tuple(cells.unframe(framed, length)[0]) for _, framed in rows], after

    def remove_through(self, digest: bytes) -> None:
        statement = f"DELETE FROM {_TABLE} WHERE {_OURS} AND digest <= $3"
        self.db.execute(statement, [self.run_id, self.shape.static, digest])
