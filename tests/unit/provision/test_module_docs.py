import json
import subprocess
import sys
from pathlib import Path

from tests.support.lab import REPOSITORY


def test_ansible_doc_shows_every_module_with_its_options():
    names = {f"messina.stack.{path.stem}" for path in REPOSITORY.glob("library/*.py")}
    command = [Path(sys.executable).with_name("ansible-doc"), "--json", *names]
    done = subprocess.run(
        command, cwd=REPOSITORY, input="", capture_output=True, text=True, timeout=120, check=True
    )
    docs = {name: entry["doc"] for name, entry in json.loads(done.stdout).items()}
    assert set(docs) == names
    assert all(
        doc["options"] and doc["attributes"]["check_mode"]["support"] == "full"
        for doc in docs.values()
    )
    assert "hosts" in docs["messina.stack.scylla_login"]["options"]["scylla"]["suboptions"]
