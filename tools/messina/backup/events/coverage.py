"""From capture's checkpoints to the spans of time that the archive can vouch for."""

from collections import defaultdict
from collections.abc import Mapping

from messina.backup.repository.event_index import Head, Span
from messina.clients.kafka.names import Names
from messina.model.checkpoint import Checkpoint
from messina.model.names import TableName


def covered(
    names: Names, table: TableName, checkpoints: Mapping[str, Checkpoint], head: Head
) -> list[Span]:
    """One span for each way in which the table has been sliced, if its events are all archived."""
    layouts = defaultdict(list)
    for part, checkpoint in checkpoints.items():
        name, _, count = part.rsplit("/", 2)
        if name == table.dotted and _is_archived(names, table, checkpoint, head):
            layouts[int(count)].append(checkpoint)
    return [
        Span(
            start=max(head.lost_before, *(checkpoint.whole_from for checkpoint in found)),
            end=min(checkpoint.time for checkpoint in found),
        )
        for count, found in layouts.items()
        if len(found) == count
    ]


def topics_of(names: Names, table: TableName, checkpoints: Mapping[str, Checkpoint]) -> list[str]:
    """Oldest first. None until capture has begun."""
    versions = (c.topic_version for p, c in checkpoints.items() if p.startswith(f"{table.dotted}/"))
    return [names.topic(table, version) for version in range(1, max(versions, default=0) + 1)]


def _is_archived(names: Names, table: TableName, checkpoint: Checkpoint, head: Head) -> bool:
    position = head.positions.get(names.topic(table, checkpoint.topic_version))
    offsets = position.offsets if position else {}
    return checkpoint.is_covered_by({str(part): offset - 1 for part, offset in offsets.items()})
