"""Giving a row back to a write that raced its correction. It reads and changes nothing."""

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
    others = [write for write in row.writes if write.undo != undo]
    racing = [w for w in others if w.at <= written.landed and not (w.at in known or w.is_observed)]
    raced = [part for part in correction.parts if any(map(part.is_set_by, racing))]
    if not (raced or (racing and correction.removes_row)):
        return None
    correction.leave("was written again while the undo ran", raced)
    # An observation since has the correction in it.
    others = [write for write in others if not (write.is_observed and write.at not in known)]
    present, right = (
        cells.unexpired(reduce(cells.applied, writes, row.start), now)
        for writes in (row.writes, others)
    )
    correction.now = right
    return Correction(row, present, {part: part.of(right) for part in differences(present, right)})
