"""The writes that a rollback undoes, kept as JSON lines so that someone can enter them again."""

import gzip
import json
from collections.abc import Iterator, Sequence
from itertools import islice

from messina.backup.repository import restores
from messina.backup.repository.event_index import EventIndex
from messina.backup.repository.manifest import Blob
from messina.backup.repository.objects import Objects
from messina.backup.repository.repository import Repository
from messina.backup.timeline import Stretch
from messina.core.errors import MessinaError
from messina.model import clock
from messina.model.event import Event
from messina.model.exact import written_cell
from messina.model.names import TableName
from messina.model.nested import json_string, to_json
from messina.model.table import Column
from messina.recovery.replay.archive import Shape, read_events

_LINES_PER_FILE = 20_000


def export(
    index: EventIndex, stretches: Sequence[Stretch], objects: Objects, origin: str
) -> tuple[tuple[Blob, ...], int]:
    """Return the files, and the count of writes in them."""
    events = read_events(index, stretches, damage=[])  # the plan has warned of that
    lines = (_line(shape, event) for shape, event in events if event["operation"] != "TRUNCATE")
    files, count = [], 0
    while some := list(islice(lines, _LINES_PER_FILE)):
        files.append(objects.put_bytes(gzip.compress("".join(some).encode(), 1, mtime=0), origin))
        count += len(some)
    return tuple(files), count


def of_restore(repository: Repository, table: TableName, restore_id: str | None) -> Iterator[str]:
    """By default, of the last one."""
    records = restores.into(repository, table.dotted)
    if not (chosen := [record for record in records if restore_id in (None, record.id)]):
        ids = ", ".join(record.id for record in records) or "none"
        raise MessinaError(
            f"There is no such restore of {table}", f"The restores on record are: {ids}."
        )
    objects = restores.discarded_objects(repository, table.dotted, chosen[-1].id)
    for file in chosen[-1].discarded:
        yield from gzip.decompress(objects.read_bytes(file)).decode().split("\n")[:-1]


def _line(shape: Shape, event: Event) -> str:
    def members(columns: Sequence[Column]) -> str:
        pairs = (
            f"{json_string(c.name)}:{to_json(c.type, written_cell(c, event))}" for c in columns
        )
        return "{" + ",".join(pairs) + "}"

    key = [c for c in shape.key if written_cell(c, event) is not None]
    cells = [c for c in shape.cells if c.field in event["touched"] and not c.type.multi_cell]
    fields = {
        "at": json.dumps(clock.as_datetime(event["commit_timestamp"]).isoformat()),
        "operation": json.dumps(event["operation"]),
        "scope": json.dumps(event["scope"]),
        "key": members(key),
        "values": members(cells),
        "ttl": json.dumps(event["ttl"]),
        "elements": event["elements"] or "null",
        "collection_changes": event.get("collection_changes") or "null",
        "clustering_range": event["clustering_range"] or "null",
        "exact_bytes": event.get("exact_bytes") or "null",
        "correlation_id": json.dumps(event["correlation_id"]),
    }
    return "{" + ",".join(f'"{name}":{value}' for name, value in fields.items()) + "}\n"
