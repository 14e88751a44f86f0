"""Runs every Molecule scenario on the shared lab."""

import re
import subprocess
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml
from tests.support.lab import REPOSITORY, PlaybookRun, hosts_of

SCENARIOS = sorted(path.parent.name for path in REPOSITORY.glob("molecule/*/molecule.yml"))
CONVERGING = [name for name in SCENARIOS if (REPOSITORY / f"molecule/{name}/converge.yml").exists()]
# Each runs several playbooks. The demo, which every `make test` runs, also recovers a table.
LONG = {"cluster", "existing_systems", "pipeline", *(s for s in SCENARIOS if "recover_" in s)}
LONG_SECONDS = 7200
LONG_MARKS = [pytest.mark.long, pytest.mark.timeout(LONG_SECONDS)]
# Every scenario runs the first, and the recovery playbooks' own tests run the second.
ROLES_WITHOUT_A_SERVICE = {"messina", "recovery"}


def test_every_service_role_has_a_scenario():
    roles = {path.parents[1].name for path in REPOSITORY.glob("roles/*/meta/main.yml")}
    assert roles
    assert roles - ROLES_WITHOUT_A_SERVICE - set(SCENARIOS) == set()


def molecule(lab, scratch, scenario, command, *configs):
    configs = (".config/molecule/config.yml", *configs)
    return lab.run(
        *("molecule", *(f"--base-config={config}" for config in configs), command, "-s", scenario),
        env={
            "ANSIBLE_INVENTORY": lab.info["inventory"],
            "MOLECULE_EPHEMERAL_DIRECTORY": str(scratch / scenario),
            "NO_COLOR": "1",
        },
        stderr=subprocess.STDOUT,
        timeout=LONG_SECONDS if scenario in LONG else 1800,
    ).stdout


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
    "scenario", [pytest.param(s, marks=LONG_MARKS if s in LONG else []) for s in SCENARIOS]
)
def test_scenario_verifies(lab, scratch, scenario):
    output = molecule(lab, scratch, scenario, "verify")
    assert re.search(r"=+ [1-9]\d* passed", output), output  # or it found no test
