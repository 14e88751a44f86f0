"""The runbook's recoveries that one node is enough for. Each is a Molecule scenario."""

import pytest
from tests.support.scenarios import verify

pytestmark = pytest.mark.timeout(3600)


@pytest.mark.parametrize(
    "disaster", ["table", "view", "replica", pytest.param("stream", marks=pytest.mark.long)]
)
def test_its_main_case(lab, tmp_path, disaster):
    verify(lab, tmp_path, f"recover_{disaster}", "not long")


@pytest.mark.long
@pytest.mark.parametrize("disaster", ["replica", "stream"])
def test_its_other_cases(lab, tmp_path, disaster):
    verify(lab, tmp_path, f"recover_{disaster}", "long")
