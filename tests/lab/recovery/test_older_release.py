"""What an older release cannot do is refused before anything is changed."""

import json

import pytest
from tests.support.ledger import Ledger

from messina.core.waiting import attempts

pytestmark = pytest.mark.long

SETTINGS = "/etc/scylla.d/older.conf"


@pytest.fixture(scope="module")
def older(lab):
    if not lab.server.is_standin:
        pytest.skip("only the stand-in can take the part of another release")

    def restart(change):
        lab.exec("scylla1", "sh", "-ec", f"{change}; systemctl restart scylla-server")
        assert any(
            lab.messina("backup", "create", check=False).returncode == 0 for _ in attempts(120)
        )

    restart(f"echo STANDIN_RELEASE=2025.1.9-0.standin >{SETTINGS}")
    yield
    restart(f"rm {SETTINGS}")


@pytest.fixture
def on_tablets(older, cql):
    ledger = Ledger(cql, tablets=False)
    keyspace = f"{ledger.keyspace}_tablets"
    cql.execute(
        f"CREATE KEYSPACE {keyspace} WITH tablets = {{'enabled': true}}"
        " AND replication = {'class': 'NetworkTopologyStrategy', 'replication_factor': 1}"
    )
    cql.execute(f"CREATE TABLE {keyspace}.t (k int PRIMARY KEY)")
    for key in range(50):
        cql.execute(f"INSERT INTO {keyspace}.t (k) VALUES ({key})")
    yield f"{keyspace}.t", ledger
    cql.execute(f"DROP KEYSPACE {keyspace}")
    ledger.drop()


def test_tablets_are_restored_only_into_vnodes(lab, on_tablets, cql, back_up):
    table, on_vnodes = on_tablets
    back_up()
    refused = lab.messina("restore", table, "--until=backup", "--confirm=lab", check=False)
    assert (refused.returncode, "2025.1.9 can drop rows" in refused.stderr) == (2, True)
    lab.messina("restore", table, "--into", f"{on_vnodes.keyspace}.copy")
    for name in (table, f"{on_vnodes.keyspace}.copy"):
        assert {key for (key,) in cql.execute(f"SELECT k FROM {name}")} == set(range(50))
    checks = json.loads(lab.messina("doctor", "--json", check=False).stdout)["checks"]
    assert [c["fix"] for c in checks if c["name"] == "tablets"] == [
        "Upgrade to 2025.1.11 or later."
    ]


def test_cdc_on_tablets_is_refused_in_the_plan_and_avoided_by_the_self_test(lab, on_tablets):
    listed = {"messina_tables": [{"name": on_tablets[0]}]}
    plan = lab.playbook("site.yml", "--tags=tables", "--check", variables=listed, check=False)
    assert plan.returncode != 0
    assert "on which ScyllaDB 2025.1.9 has no CDC" in " ".join(plan.output.split())
    lab.messina("doctor", "--self-test")
