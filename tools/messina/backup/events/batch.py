"""Events on their way into the archive, as Avro files that carry their own schema."""

from dataclasses import dataclass, field
from io import BytesIO
from typing import Any

from fastavro.write import Writer

from messina.backup.repository.event_index import EventIndex


@dataclass
class _File:
    body: BytesIO
    writer: Writer
    oldest: int
    newest: int
    events: int = 0


@dataclass
class Batch:
    """One file for each shape that the table has had."""

    _files: dict[int, _File] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return sum(file.body.tell() for file in self._files.values())

    def add(self, schema: Any, event: dict[str, Any]) -> None:
        stamped = event["commit_timestamp"]
        if (file := self._files.get(id(schema))) is None:
            body = BytesIO()
            writer = Writer(body, schema, "deflate", sync_interval=1 << 18, compression_level=1)
            file = self._files[id(schema)] = _File(body, writer, stamped, stamped)
        file.writer.write(event)
        file.oldest, file.newest = min(file.oldest, stamped), max(file.newest, stamped)
        file.events += 1

    def move_into(self, index: EventIndex) -> None:
        for file in self._files.values():
            file.writer.flush()
            index.add(file.body.getvalue(), file.oldest, file.newest, file.events)
        self._files.clear()
