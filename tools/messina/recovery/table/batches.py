"""Cutting a node's files of a table into batches of whole SSTables."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from messina.backup.repository.manifest import Pieces, size_of


@dataclass
class Batch:
    """Of one source node, since those of two can have the same names."""

    source: int
    first: int
    """How many SSTables come before it."""
    start: int
    """How many bytes do."""
    sstables: int = 0
    size: int = 0
    files: dict[str, Pieces] = field(default_factory=dict)


def sstable_of(component: str) -> str:
    return component.rpartition("-")[0]


def one_by_one(sources: Iterable[Mapping[str, Pieces]]) -> list[Batch]:
    """Each SSTable alone, always in the same order."""
    found: list[Batch] = []
    start = 0
    for source, files in enumerate(sources):
        sstables: dict[str, dict[str, Pieces]] = {}
        for name in sorted(files):
            sstables.setdefault(sstable_of(name), {})[name] = files[name]
        for components in sstables.values():
            size = sum(map(size_of, components.values()))
            found.append(Batch(source, len(found), start, 1, size, components))
            start += size
    return found


def of_round(sstables: Sequence[Batch], number: int, rounds: int) -> list[Batch]:
    """The rounds have about as many bytes each."""
    total = sum(one.size for one in sstables) + 1
    return [one for one in sstables if one.start * rounds // total == number]


def joined(sstables: Iterable[Batch], limit: int | None) -> list[Batch]:
    """Only an SSTable that is larger than `limit` makes a batch that is."""
    batches: list[Batch] = []
    for one in sstables:
        last = batches[-1] if batches else None
        if not last or last.source != one.source or (limit and last.size + one.size > limit):
            batches.append(last := Batch(one.source, one.first, one.start))
        last.sstables += one.sstables
        last.size += one.size
        last.files |= one.files
    return batches
