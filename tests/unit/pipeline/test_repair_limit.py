import pytest

from messina.pipeline.reconcile.repair import _allowed


@pytest.mark.parametrize(("rows", "deletes"), [(2, 5), (8, 5), (50, 5), (1000, 100)])
def test_a_repair_may_delete_a_tenth_of_a_table_or_five_rows_of_a_small_one(rows, deletes):
    assert _allowed(rows, 1, None) == deletes
