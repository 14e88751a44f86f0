import pytest
from cassandra.cluster import NoHostAvailable
from tests.support.lab import hosts_of

from messina_lab import state

testinfra_hosts = hosts_of("scylla")

CONVERGE = "molecule/scylla/converge.yml"


def test_the_node_runs_as_scylla_and_returns_by_itself(host):
    unit = host.service("scylla-server")
    assert unit.is_running
    assert unit.is_enabled
    assert unit.systemd_properties["Restart"] == "always"
    assert host.process.get(pid=int(unit.systemd_properties["MainPID"])).user == "scylla"


def test_the_node_has_the_inventorys_name_and_place(cql):
    found = cql.execute("SELECT cluster_name, data_center, rack FROM system.local").one()
    assert found == ("lab", "dc1", "rack1")


def test_the_rest_api_is_for_the_node_alone(host):
    listeners = host.check_output("ss -Hltn 'sport = :10000'").splitlines()
    assert [line.split()[3].replace("[::ffff:", "").replace("]", "") for line in listeners] == [
        "127.0.0.1:10000"
    ]


def test_nothing_reports_to_the_vendor(host):
    for timer in ("daily", "restart"):
        assert host.service(f"scylla-housekeeping-{timer}.timer").is_masked


def test_other_users_cannot_read_the_superusers_hash(host):
    found = host.run("runuser -u nobody -- grep -rs salted_password /etc/scylla")
    assert found.stdout == ""
    assert "$6$" in host.check_output("grep -r salted_password /etc/scylla")


def test_the_default_login_does_not_work(lab):
    with (
        lab.cql_cluster("cassandra", "cassandra") as cluster,
        pytest.raises(NoHostAvailable, match="AuthenticationFailed"),
    ):
        cluster.connect()


@pytest.mark.parametrize(
    ("variables", "refusal"),
    [
        # With the role's mark out of its sight, the lab's node is someone else's.
        ({"_scylla_mark": "/nonexistent"}, "that Messina did not install"),
        ({"scylla_rack": "rack2"}, "cannot change its cluster name"),
    ],
    ids=["foreign node", "another rack"],
)
def test_a_run_that_would_harm_the_node_changes_nothing(lab, host, variables, refusal):
    started = "systemctl show --property=InvocationID scylla-server"
    before = host.check_output(started)

    run = lab.playbook(CONVERGE, variables=variables, check=False)

    assert run.returncode != 0
    assert refusal in run.output
    assert run.changed == 0
    assert host.check_output(started) == before


def test_scylladbs_packages_are_whole_and_held_at_their_release(host):
    assert not host.package("prometheus-node-exporter").is_installed
    assert host.service("messina-node-exporter").is_running
    version = host.package("scylla-server").version
    assert host.package("scylla").version == version
    assert host.file("/etc/apt/preferences.d/scylla.pref").contains(f"^Pin: version {version}$")


def test_the_node_runs_within_the_inventorys_limits(host):
    pid = int(host.service("scylla-server").systemd_properties["MainPID"])
    lab = state.load(state.chosen_name())
    limits = {f"--memory={lab.scylla_memory}", f"--smp={lab.scylla_cpus}", "--overprovisioned"}
    assert limits <= set(host.file(f"/proc/{pid}/cmdline").content_string.split("\0"))
