"""The units that Messina writes, as systemd judges them."""

import re

import pytest

UNITS = {
    "scylla1": ["messina-agent"],
    "stream1": ["kafka", "schema-registry", "kafka-connect"],
    "warehouse1": [f"messina-{p}exporter" for p in ("", "node-", "postgres-")]
    + ["messina-prometheus", "messina-alertmanager", "messina-metrics"]
    + [f"messina-{job}" for job in ("capture", "promote", "scan", "archive", "reconcile")],
}


@pytest.mark.parametrize("host", UNITS)
def test_each_unit_is_confined(lab, host):
    units = [f"{name}.service" for name in UNITS[host]]
    report = lab.exec(host, "systemd-analyze", "security", "--no-pager", *units).stdout
    verdicts = dict(re.findall(r"exposure level for (\S+): \S+ (\w+)", report))
    assert verdicts == dict.fromkeys(units, "OK")
