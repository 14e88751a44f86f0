"""`make soak`: the whole fault campaign, in a lab of its own."""

import os
from pathlib import Path

import pytest
from tests.soak.campaign import soak
from tests.soak.faults import DISK_BYTES
from tests.support.lab import own_lab

from messina_lab import hosts, topology

SEED = int(os.environ.get("MESSINA_SOAK_SEED") or 1)
FAULTS = int(os.environ.get("MESSINA_SOAK_FAULTS") or 200)
# With a periodic commit log, the source itself would lose writes that it took at ONE.
DURABLE = "scylla_settings: {commitlog_sync: batch}\n"


def make_disks(lab):
    for host in topology.hosts(scylla_nodes=3, brokers=3):
        hosts.limit_disk(lab.name, host, DISK_BYTES)


def make_durable(lab):
    Path(lab.info["inventory"], "group_vars/all/soak.yml").write_text(DURABLE)


@pytest.mark.timeout(3600 + 60 * FAULTS)
def test_nothing_is_lost(tmp_path):
    size = ("--scylla-nodes=3", "--brokers=3")
    with own_lab("soak", *size, before_up=make_disks, prepare=make_durable) as lab:
        outcomes = soak(lab, tmp_path, seed=SEED, faults=FAULTS, restores=4, keep_evidence=True)
    # Otherwise none of them could have found anything wrong.
    for chore in ("backup create", "backup prune", "reconcile"):
        assert outcomes[f"{chore}: exit 0"] >= FAULTS // 50, outcomes
