"""Telling damage from lag: a difference counts only if the source held still across a wait."""

from array import array
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from messina.model import clock
from messina.pipeline.compare.cells import Key
from messina.pipeline.reconcile.row_pairs import RowPair, RowPairReader


class Verdicts(NamedTuple):
    """Of some of the rows. Any other was equal in one of the two reads."""

    confirmed: list[tuple[RowPair, list[int]]]
    """Each with the places of the columns that differ for certain."""
    in_flight: list[RowPair]


class _FirstRead(NamedTuple):
    """What is remembered of a first read."""

    cells: "array[int]"
    """A hash of each of the source's cells with its write time. Empty for no row."""
    versions: int


class Judge:
    def __init__(self, pair_reader: RowPairReader) -> None:
        self._pair_reader = pair_reader
        source = pair_reader.source
        times = {c: len(source.columns) + 2 * index for index, c in enumerate(source.timed)}
        self._times = [times.get(column) for column in source.columns]

    def judge(self, keys: Sequence[Key]) -> Iterator[Verdicts]:
        pair_reader, began = self._pair_reader, clock.now()
        first = {
            pair.key: self._glimpse(pair)
            for pairs in pair_reader.chunks(keys)
            for pair in pairs
            if pair.finding
        }
        if first:
            pair_reader.copy.wait_past(clock.now())
        for pairs in pair_reader.chunks(list(first)):
            differing = [pair for pair in pairs if pair.finding]
            row_keys = [pair.row_key for pair in differing]
            changed = pair_reader.copy.changed_since(pair_reader.mirror, row_keys, began)
            verdicts = Verdicts([], [])
            for pair in differing:
                places = self._proven(pair, first[pair.key], pair.row_key in changed)
                if places is None:
                    verdicts.in_flight.append(pair)
                else:
                    verdicts.confirmed.append((pair, places))
            yield verdicts

    def _proven(self, pair: RowPair, before: _FirstRead, changed: bool) -> list[int] | None:
        """None if lag could explain all of the difference.

        A cell with the same write time was not written between the reads, whatever its neighbours
        were. A null or an absent row may have come and gone, so there all must have been quiet.
        """
        now = self._glimpse(pair)
        if now == before and not changed:
            return pair.places
        if pair.finding == "extra" or not (before.cells and now.cells):
            return None
        still = [
            place
            for place in range(len(now.cells))
            if before.cells[place] == now.cells[place] and self._write_time(pair, place)
        ]
        if pair.finding == "missing":
            return [] if still else None
        return [place for place in pair.places if place in still] or None

    def _glimpse(self, pair: RowPair) -> _FirstRead:
        hashes = (
            hash((cell is None, cell, self._write_time(pair, place)))
            for place, cell in enumerate(pair.source or ())
        )
        return _FirstRead(array("q", hashes), hash(tuple(pair.versions)))

    def _write_time(self, pair: RowPair, place: int) -> bytes | None:
        at = self._times[place]
        return pair.timed[at] if at and pair.timed else None
