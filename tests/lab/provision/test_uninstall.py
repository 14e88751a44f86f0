"""Uninstalling Messina from every host, and installing it again."""

import pytest
from tests.support.manual import Page
from tests.support.replication import new_keyspace

pytestmark = [pytest.mark.long, pytest.mark.timeout(1800)]
PLAYBOOK = "playbooks/uninstall.yml"
SERVERS = {
    "scylla1": ["scylla-server"],
    "stream1": ["kafka", "kafka-connect", "schema-registry"],
    "warehouse1": ["postgresql@*"],
}
TRACES = """
    systemctl list-units --all --plain --no-legend 'messina-*'
    getent passwd | grep ^messina; getent group | grep ^messina
    find /etc/systemd/system /etc/cron.d /usr/local/bin /var/cache -name 'messina*' ! -name '*.conf'
    find /etc/messina /opt/messina -mindepth 1 -maxdepth 1 ! -name tls ! -name bundles 2>/dev/null
    true"""


def traces(lab, host):
    return lab.exec(host, "sh", "-c", TRACES).stdout.splitlines()


def servers(lab):
    shown = ("systemctl", "show", "--property=Id,MainPID,ActiveState")
    return {host: lab.exec(host, *shown, *units).stdout for host, units in SERVERS.items()}


def test_a_wrong_request_or_a_plan_removes_nothing(lab):
    before = traces(lab, "stream1")
    for variables, said in [
        ({}, "Set uninstall_hosts"),
        ({"uninstall_hosts": "stream1,straem2"}, "Set uninstall_hosts"),
        ({"uninstall_hosts": "stream1", "uninstall_confirm": "yes"}, "Nothing was removed"),
    ]:
        run = lab.playbook(PLAYBOOK, variables=variables, check=False)
        assert (run.returncode, said in run.output) == (2, True), run.output
    page = Page(lab, "docs/uninstalling.md")
    page.follow("ansible-playbook", typed={"INVENTORY": lab.info["inventory"]})
    assert traces(lab, "stream1") == before != []


def test_the_servers_outlast_it_and_site_brings_it_back(lab, cql, postgres):
    with new_keyspace(lab) as keyspace:
        table = keyspace.qualified("t")
        cql.execute(f"CREATE TABLE {table} (id int PRIMARY KEY)")
        cql.execute(f"INSERT INTO {table} (id) VALUES (1)")
        keyspace.replicate("t")
        keyspace.wait("t")
        running = servers(lab)
        request = {"uninstall_hosts": "all", "uninstall_confirm": lab.info["cluster_name"]}
        try:
            lab.playbook(PLAYBOOK, variables=request)
            assert {host: traces(lab, host) for host in SERVERS} == {host: [] for host in SERVERS}
            assert lab.playbook(PLAYBOOK, variables=request).changed == 0
            cql.execute(f"INSERT INTO {table} (id) VALUES (2)")
        finally:
            installing = lab.playbook("site.yml")
        assert servers(lab) == running, installing.output
        keyspace.wait("t")
        assert postgres.execute(f"SELECT id FROM {table} ORDER BY id").fetchall() == [(1,), (2,)]
