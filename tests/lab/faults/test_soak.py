"""A short fault campaign. `make soak` runs the whole."""

from tests.soak.campaign import soak


def is_quickly_over(fault):
    """A Java service takes half a minute to start on two cores. These disks cannot be filled."""
    if fault.kind == "skew":
        return fault.what == "+20 s"  # the direction in which writes could be passed
    return fault.kind in ("freeze", "cut") or (fault.kind == "kill" and "messina-" in fault.what)


def test_nothing_is_lost_in_a_short_campaign(lab, tmp_path):
    soak(lab, tmp_path, seed=1, faults=10, restores=1, choose=is_quickly_over)
