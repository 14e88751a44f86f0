"""When the cells of a snapshot expire, as far as each SSTable's Statistics.db can tell.

That file has a histogram of the seconds at which cells stop being live. It does not say which
of them are deletes, but no delete is later than the file itself.
"""

import logging
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from messina.backup.repository.manifest import Span

_log = logging.getLogger(__name__)

_STATISTICS = "Statistics.db"
_STATS_SECTION = 2
_LAYOUTS = {"m": (4, ">dQ"), "n": (8, ">dQ"), "o": (8, ">qI")}
"""By the first letter of the format: where the list of sections starts, and a histogram's entry."""
_FULL_HISTOGRAM = 100
_ROUNDING_SECONDS = 60
_MOST_SPANS = 12


@dataclass(frozen=True)
class _Statistics:
    first_write: int
    ttls: frozenset[int]
    """The shortest and the longest, where the file names them."""
    bounds: Span
    """Of the points, before they were rounded or merged."""
    points: list[int]


def expiry_spans(components: Iterable[Path], since: int) -> tuple[Span, ...]:
    """A few spans that cover the expiries from that second on. Skips a file that it cannot read."""
    spans: list[Span] = []
    for path in components:
        if path.name.endswith(_STATISTICS):
            try:
                statistics = _parse(path.read_bytes(), *_LAYOUTS[path.name[0]])
                spans += _expiries(statistics, written=int(path.stat().st_mtime))
            except (OSError, LookupError, ValueError, OverflowError, struct.error) as error:
                _log.debug("Cannot tell from %s when its cells expire: %r", path, error)
    return _merged(
        [(max(first, since), last) for first, last in spans if last >= max(first, since)]
    )


def _parse(content: bytes, start: int, point_layout: str) -> _Statistics:
    (sections,) = struct.unpack_from(">I", content)
    offsets = dict(struct.iter_unpack(">II", content[start : start + 8 * sections]))
    at = offsets[_STATS_SECTION]
    for _ in ("partition sizes", "cell counts"):
        at += 4 + 16 * struct.unpack_from(">I", content, at)[0]
    fields = struct.Struct(">12x q8x II II 8x 4xI")
    first_write, earliest, latest, min_ttl, max_ttl, count = fields.unpack_from(content, at)
    at += fields.size
    size = struct.calcsize(point_layout)
    points = [struct.unpack_from(point_layout, content, at + n * size)[0] for n in range(count)]
    return _Statistics(
        first_write=first_write // 1_000_000,
        ttls=frozenset({min_ttl, max_ttl} - {0}),
        bounds=(earliest, latest),
        points=sorted(map(round, points)),
    )


def _expiries(statistics: _Statistics, written: int) -> Iterator[Span]:
    if not statistics.ttls:
        return
    points, (earliest, latest) = statistics.points, statistics.bounds
    rounded_up = all(point % _ROUNDING_SECONDS == 0 for point in points)
    rounding = _ROUNDING_SECONDS - 1 if rounded_up else 0
    # A full histogram has replaced its closest points with their mean, again and again.
    is_full = len(points) >= _FULL_HISTOGRAM
    reach = 2 * min(b - a for a, b in pairwise(points)) if is_full else 0
    for point in points:
        first, last = max(point - rounding - reach, earliest), min(point + reach, latest)
        if max(point - rounding, earliest) > written:
            yield first, last
        else:
            # This may be only deletes, so it counts just where a TTL that the file names can end.
            for ttl in statistics.ttls:
                yield max(first, statistics.first_write + ttl), min(last, written + ttl)


def _merged(spans: Iterable[Span]) -> tuple[Span, ...]:
    """Close the gaps that are smallest for how far off they are: most restores come soon."""
    joined: list[Span] = []
    for first, last in sorted(spans):
        if joined and first <= joined[-1][1] + 1:
            joined[-1] = joined[-1][0], max(last, joined[-1][1])
        else:
            joined.append((first, last))
    if not joined:
        return ()
    start, end = joined[0][0], joined[-1][1]
    gaps = [(before[1], after[0]) for before, after in pairwise(joined)]
    gaps.sort(key=lambda gap: (gap[1] - gap[0]) / (gap[1] - start + _ROUNDING_SECONDS))
    edges = [start, *(edge for gap in sorted(gaps[1 - _MOST_SPANS :]) for edge in gap), end]
    return tuple(zip(edges[::2], edges[1::2], strict=True))
