"""Running a Molecule scenario on a lab."""

import re
import subprocess

_SECONDS = 3600


def molecule(lab, scratch, scenario, command, *configs, env=None):
    configs = (".config/molecule/config.yml", *configs)
    return lab.run(
        *("molecule", *(f"--base-config={config}" for config in configs), command, "-s", scenario),
        env={
            "MOLECULE_EPHEMERAL_DIRECTORY": str(scratch / scenario),
            "NO_COLOR": "1",
            "ANSIBLE_INVENTORY": lab.info["inventory"],
        }
        | (env or {}),
        stderr=subprocess.STDOUT,
        timeout=_SECONDS,
    ).stdout


def verify(lab, scratch, scenario, marks=""):
    """Run those of its tests that match an expression of marks."""
    output = molecule(lab, scratch, scenario, "verify", env={"PYTEST_ADDOPTS": f"-m '{marks}'"})
    assert re.search(r"=+ [1-9]\d* passed", output), output  # or it found no test
