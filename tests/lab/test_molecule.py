"""Runs every Molecule scenario on the shared lab."""

import re
import subprocess

import pytest
from tests.support.lab import REPOSITORY, PlaybookRun

SCENARIOS = sorted(path.parent.name for path in REPOSITORY.glob("molecule/*/molecule.yml"))
# Every scenario runs the first, and the recovery playbooks' own tests run the second.
ROLES_WITHOUT_A_SERVICE = {"messina", "recovery"}


def test_every_service_role_has_a_scenario():
    roles = {path.parents[1].name for path in REPOSITORY.glob("roles/*/meta/main.yml")}
    assert roles
    assert roles - ROLES_WITHOUT_A_SERVICE - set(SCENARIOS) == set()


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_scenario(lab, scenario, tmp_path):
    output = lab.run(
        *("molecule", "--base-config", ".config/molecule/config.yml", "test", "-s", scenario),
        env={
            "ANSIBLE_INVENTORY": lab.info["inventory"],
            "MOLECULE_EPHEMERAL_DIRECTORY": str(tmp_path),
            "NO_COLOR": "1",
        },
        stderr=subprocess.STDOUT,
    ).stdout

    # Molecule is content with a play that matches no host, a check that predicts changes,
    # and a verifier that finds no test.
    _converge, again, check = (PlaybookRun(0, text) for text in output.split("PLAY RECAP")[1:])
    assert again.changed == 0, output
    assert check.changed == 0, output
    assert re.search(r"=+ [1-9]\d* passed", output), output
