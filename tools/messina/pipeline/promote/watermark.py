"""Finding the time up to which a table's replica is complete."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from threading import Lock

from messina.config.pipeline import TableSettings
from messina.config.settings import Settings
from messina.model.audit import Audited
from messina.model.checkpoint import Checkpoint, Slice

_MOST_PENDING = 1000


def usual_lag(settings: Settings, table: TableSettings) -> float:
    """A load is given as long to run as it waits for its turn."""
    return 2 * table.compare_interval if table.is_compared else settings.capture.confidence_window


class PendingCheckpoints:
    """The checkpoints whose events may not all be promoted yet. Safe between threads."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._pending: defaultdict[str, list[Checkpoint]] = defaultdict(list)

    def add(self, part: str, checkpoint: Checkpoint | None) -> None:
        with self._lock:
            pending = self._pending[part]
            if checkpoint is None:  # its table was removed, and may be added again
                pending.clear()
                return
            if pending and pending[-1].topic_version != checkpoint.topic_version:
                pending.clear()
            if pending and pending[-1].time > checkpoint.time:
                pending.clear()  # capture was sent back, since their events were lost
            if pending and pending[-1].offsets == checkpoint.offsets:
                pending.pop()  # idle since then, so the newer one is reached just as soon
            if len(pending) >= _MOST_PENDING:
                del pending[1::2]  # a long outage only makes the watermark's steps coarser
            pending.append(checkpoint)

    def watermark(
        self, slices: Iterable[Slice], topic_version: int, promoted: Mapping[str, int]
    ) -> tuple[int, Audited] | None:
        """The times that every slice has reached, given the offsets promoted without a gap."""
        times, audited = [], []
        with self._lock:
            for part in slices:
                pending = self._pending[str(part)]
                reached = [i for i, found in enumerate(pending) if found.is_covered_by(promoted)]
                if not reached or pending[0].topic_version != topic_version:
                    return None
                del pending[: reached[-1]]
                times.append(pending[0].time)
                audited.append(audit.audited if (audit := pending[0].audit) else Audited())
        return min(times), Audited.of_all(audited)
