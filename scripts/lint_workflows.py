"""Run the locked actionlint on the GitHub workflows."""

import subprocess
import sys
from pathlib import Path

from messina.provision.artifacts import fetch

if __name__ == "__main__":
    (package,) = fetch.fetch(Path(__file__).with_name("actionlint.lock"))
    workflows = (Path(__file__).parents[1] / ".github/workflows").glob("*.yml")
    command = [fetch.unpack_conda(package) / "bin/actionlint", *workflows]
    sys.exit(subprocess.run(command, check=False, timeout=120).returncode)
