"""What a manifest says of the tables that it lacks."""

import pytest
from tests.support.small_cluster import SmallCluster


@pytest.fixture
def whole(tmp_path):
    return SmallCluster(tmp_path).back_up()


def test_a_failed_table_is_restorable_unless_it_is_short(whole):
    failed = whole.model_copy(update={"failed": {"ks.t": "Node a: damaged"}})
    assert (failed.can_restore("ks.t"), failed.why_lacking("ks.t")) == (True, None)
    short = failed.model_copy(update={"short_tables": ("ks.t",)})
    assert (short.can_restore("ks.t"), short.why_lacking("ks.t")) == (False, "Node a: damaged")
    assert short.is_restorable


@pytest.mark.parametrize(("status", "unchosen"), [("complete", set()), ("partial", {"ks.other"})])
def test_the_cluster_has_what_failed_and_what_was_left_out_for_once(whole, status, unchosen):
    lacking = {"failed": {"ks.bad": "", "ks.gone": ""}, "dropped": ("ks.gone",)}
    manifest = whole.model_copy(update=lacking | {"status": status, "left_out": ("ks.other",)})
    assert manifest.cluster_tables() == {"ks.t", "ks.bad"} | unchosen
    assert manifest.why_lacking("ks.other") == "It was not chosen"
    assert manifest.is_restorable == (status == "complete")
