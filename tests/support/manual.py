"""Runs the commands of docs/runbook.md, as someone would who copies them."""

import re
import subprocess

from tests.support.lab import REPOSITORY


def follow(lab, heading, step=0, *, env=None, **values):
    """Run a section's block, and check for the lines that the next block says to expect."""
    text = (REPOSITORY / "docs/runbook.md").read_text()
    section = re.search(rf"^## {re.escape(heading)}\n(.*?)(?=^## |\Z)", text, re.M | re.S)[1]
    blocks = re.findall(r"^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", section, re.M | re.S)
    script, expected = blocks[step]
    values = {"INVENTORY": lab.info["inventory"], "CLUSTER": lab.info["cluster_name"]} | values
    done = lab.run("bash", "-euc", script, env=values | (env or {}), stderr=subprocess.STDOUT)
    output = " ".join(done.stdout.split())
    for line in expected.splitlines():
        assert re.search(".*?".join(map(re.escape, line.split("…"))), output), (line, done.stdout)
    return output
