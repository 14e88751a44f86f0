"""Telling damage from lag: a difference counts only if the source held still across a wait."""

from array import array
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from messina.model import clock
from messina.pipeline.compare.cells import Key
from messina.pipeline.reconcile.row_pairs import RowPair, RowPairReader


class Verdicts(NamedTuple):
    """Of some of the rows. Any other was equal in one of the two looks."""

    confirmed: list[tuple[RowPair, list[int]]]
    """Each with the places of the columns that differ for certain."""
    in_flight: list[RowPair]


class _FirstRead(NamedTuple):
    """What is remembered of a first look."""

    cells: "array[int]"
    """A hash of each of the source's cells with its write time. Empty for no row."""
    versions: int


class Judge:
    def __init__(self, looker: RowPairReader) -> None:
        self._looker = looker
        source = looker.source
        times = {c: len(source.columns) + 2 * index for index, c in enumerate(source.timed)}
        self._times = [times.get(column) for column in source.columns]

    def judge(self, keys: Sequence[Key]) -> Iterator[Verdicts]:
        looker, began = self._looker, clock.now()
        first = {
            look.key: self._glimpse(look)
            for looks in looker.chunks(keys)
            for look in looks
            if look.finding
        }
        if first:
            looker.copy.wait_past(clock.now())
        for looks in looker.chunks(list(first)):
            differing = [look for look in looks if look.finding]
            row_keys = [look.row_key for look in differing]
            changed = looker.copy.changed_since(looker.mirror, row_keys, began)
            verdicts = Verdicts([], [])
            for look in differing:
                places = self._proven(look, first[look.key], look.row_key in changed)
                if places is None:
                    verdicts.in_flight.append(look)
                else:
                    verdicts.confirmed.append((look, places))
            yield verdicts

    def _proven(self, look: RowPair, before: _FirstRead, changed: bool) -> list[int] | None:
        """None if lag could explain all of the difference.

        A cell with the same write time was not written between the looks, whatever its neighbours
        were. A null or an absent row may have come and gone, so there all must have been quiet.
        """
        now = self._glimpse(look)
        if now == before and not changed:
            return look.places
        if look.finding == "extra" or not (before.cells and now.cells):
            return None
        still = [
            place
            for place in range(len(now.cells))
            if before.cells[place] == now.cells[place] and self._write_time(look, place)
        ]
        if look.finding == "missing":
            return [] if still else None
        return [place for place in look.places if place in still] or None

    def _glimpse(self, look: RowPair) -> _FirstRead:
        hashes = (
            hash((cell is None, cell, self._write_time(look, place)))
            for place, cell in enumerate(look.source or ())
        )
        return _FirstRead(array("q", hashes), hash(tuple(look.versions)))

    def _write_time(self, look: RowPair, place: int) -> bytes | None:
        at = self._times[place]
        return look.timed[at] if at and look.timed else None
