"""Giving a row back to a write that raced its correction. It reads and changes nothing."""

from collections.abc import Collection
from functools import reduce

from messina.recovery.undo import cells
from messina.recovery.undo.cells import Timeline
from messina.recovery.undo.correction import Correction, differences
from messina.recovery.undo.write_back import Written


def withdrawal(written: Written, row: Timeline, undo: str, now: int) -> Correction | None:
    """What takes the correction back, if it was raced. `row` is a reading from after it landed.

    A write that is stamped before then cannot have been based on the corrected row.
    """
    correction = written.correction
    known = {write.at for write in correction.row.writes}
    since = (w for w in row.writes if not (w.at in known or w.is_observed or w.undo == undo))
    racing = [write for write in since if write.at <= written.landed]
    raced = [part for part in correction.parts if any(map(part.is_set_by, racing))]
    if not (raced or (racing and correction.removes_row)):
        return None
    correction.leave("was written again while the undo ran", raced)
    back = taken_back(row, {undo}, now)
    correction.now = back.after
    return back


def taken_back(row: Timeline, undos: Collection[str | None], now: int) -> Correction:
    """What makes the row as it would be without those undos."""
    first = min((write.at for write in row.writes if write.undo in undos), default=now)
    # An observation since then has their writes in it.
    others = [w for w in row.writes if not (w.undo in undos or (w.is_observed and w.at > first))]
    present, right = (
        cells.unexpired(reduce(cells.applied, writes, row.start), now)
        for writes in (row.writes, others)
    )
    return Correction(row, present, {part: part.of(right) for part in differences(present, right)})
