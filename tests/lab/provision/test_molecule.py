"""Runs each service role's Molecule scenario on the shared lab."""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml
from tests.support.lab import REPOSITORY, PlaybookRun, hosts_of
from tests.support.scenarios import molecule, verify

SCENARIOS = sorted(path.parent.name for path in REPOSITORY.glob("molecule/*/molecule.yml"))
CONVERGING = [name for name in SCENARIOS if (REPOSITORY / f"molecule/{name}/converge.yml").exists()]
# Every scenario runs the first, and the recovery playbooks' own tests run the second.
ROLES_WITHOUT_A_SERVICE = {"messina", "recovery"}


def test_every_service_role_has_a_scenario():
    roles = {path.parents[1].name for path in REPOSITORY.glob("roles/*/meta/main.yml")}
    assert roles
    assert roles - ROLES_WITHOUT_A_SERVICE - set(SCENARIOS) == set()


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("molecule")


@pytest.fixture(scope="module")
def converged(lab, scratch):
    """Each scenario's steps before `verify`. A run keeps one core busy, so hosts go together."""
    steps = scratch / "steps.yml"
    steps.write_text("scenario: {test_sequence: [converge, idempotence, check]}")
    turns, runs = defaultdict(lambda: ThreadPoolExecutor(1)), {}
    for scenario in CONVERGING:
        (play,) = yaml.safe_load((REPOSITORY / f"molecule/{scenario}/converge.yml").read_text())
        turn = turns[hosts_of(play["hosts"])[0]]
        runs[scenario] = turn.submit(molecule, lab, scratch, scenario, "test", steps)
    for turn in turns.values():
        turn.shutdown()
    return runs


@pytest.mark.long
@pytest.mark.parametrize("scenario", CONVERGING)
def test_scenario_converges(converged, scenario):
    # Molecule is content with a play that matches no host, and a check that predicts changes.
    output = converged[scenario].result()
    _converge, again, check = (PlaybookRun(0, text) for text in output.split("PLAY RECAP")[1:])
    assert again.changed == 0, output
    assert check.changed == 0, output


@pytest.mark.parametrize(
    "scenario",  # the pipeline's runs several playbooks
    [pytest.param(s, marks=[pytest.mark.long] if s == "pipeline" else []) for s in CONVERGING],
)
def test_scenario_verifies(lab, scratch, scenario):
    verify(lab, scratch, scenario, "not long")


@pytest.mark.long
@pytest.mark.parametrize("scenario", ["kafka", "postgres"])
def test_scenario_verifies_at_length(lab, scratch, scenario):
    verify(lab, scratch, scenario, "long")
