"""What the scylla role would write for each release, beside the vendor's facts.

A change to these settings restarts every node at the first run after Messina is upgraded.
"""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from tests.support.lab import REPOSITORY

RELEASES = ("6.2", "2025.1", "2025.4", "2026.1", "2026.2", "2026.1.11")
SHOWN = {
    "settings": "_scylla_all_settings",
    "repository": "scylla_repository_url",
    "key": "scylla_repository_key_url",
    "pin": "lookup('template', 'roles/scylla/templates/scylla.pref.j2')",
    "setup": "_scylla_setup_steps",
    "limits": "lookup('template', 'roles/scylla/templates/limits.conf.j2')",
    "may_upgrade": "_scylla_is_installed and _scylla_upgrade_is_supported",
}


def installed(version):
    """As on a node whose package named scylla has been removed."""
    return {"stdout": f"scylla not-installed \nscylla-server installed {version}-0.1.abc-1\n"}


def machine(gigabytes=64, cpus=16, *, swap_mb=0, cpu_limit=0, **variables):
    measured = {"memory_mb": gigabytes * 1024, "cpus": cpus, "swap_mb": swap_mb}
    measured |= {"cpu_limit": cpu_limit}
    return {"_scylla_measured": {"stdout": json.dumps(measured)}, **variables}


SHARED = {"messina_kafka_hosts": ["localhost"]}
WITH_DATA = {"_scylla_found": {"stdout": "/var/lib/scylla/data holds data"}}
DEVELOPMENT = {"messina_profile": "development"}
LIMITS = {
    "dedicated": (machine(), ""),
    "chosen": (machine(scylla_memory="8G", scylla_cpus=4), "--memory=8G --smp=4 --lock-memory=1"),
    "cores to fit": (machine(scylla_memory="8G"), "--memory=8G --smp=6 --lock-memory=1"),
    "all cores fit": (machine(scylla_memory="32G"), "--memory=32G --lock-memory=1"),
    "too small to limit": (machine(2, 2, **DEVELOPMENT), "--smp=1 --overprovisioned"),
    "tiny": (machine(4, 2, **SHARED), "--memory=1100M --smp=1 --overprovisioned --lock-memory=1"),
    "small": (machine(6, 4, **DEVELOPMENT), "--memory=1536M --smp=1 --overprovisioned"),
    "small, with data": (
        machine(6, 4, **DEVELOPMENT, **WITH_DATA),
        "--memory=1536M --overprovisioned",
    ),
    "limited before": (
        machine(32, cpu_limit=3, **SHARED, **WITH_DATA),
        "--memory=8192M --smp=3 --overprovisioned --lock-memory=1",
    ),
    "keeps its cores": (
        machine(32, **SHARED, **WITH_DATA),
        "--memory=17600M --overprovisioned --lock-memory=1",
    ),
    "serves from another directory": (
        machine(32, **SHARED, _scylla_found={"stdout": "port 9042 is in use"}),
        "--memory=17600M --overprovisioned --lock-memory=1",
    ),
    "needs all for them": (machine(18, **SHARED, **WITH_DATA), "--overprovisioned --lock-memory=1"),
}
UPGRADES = {
    ("6.2.3", "2025.1"): True,
    ("6.2.3", "2025.2"): False,
    ("6.2.3", "2026.1"): False,
    ("2025.1.14", "6.2"): False,
    ("2025.1.14", "2025.1"): True,
    ("2025.1.14", "2025.2"): True,
    ("2025.1.14", "2025.3"): False,
    ("2025.1.14", "2025.4"): True,
    ("2025.3.5", "2026.1"): True,
    ("2025.4.1", "2026.2"): False,
    ("2026.2.5", "2026.1"): False,
}
CASES = {
    **{release: {"scylla_version": release} for release in RELEASES},
    **{name: variables for name, (variables, _) in LIMITS.items()},
    **{
        f"{old} to {new}": {"_scylla_packages": installed(old), "scylla_version": new}
        for old, new in UPGRADES
    },
    "installed": {"_scylla_packages": installed("2026.1.3")},
    "upgrading": {"_scylla_packages": installed("2026.1.3"), "_scylla_upgrades": True},
    "development": DEVELOPMENT,
    "with data": WITH_DATA,
    "joining": {"_scylla_other_peers": {"results": [{"unreachable": True}, installed("2026.1.3")]}},
    "with swap": machine(swap_mb=1024, **SHARED),
}
NEW_NODE = machine(
    messina_profile="production", _scylla_found={"stdout": "{}"}, _scylla_packages={"stdout": ""}
)
TLS = {
    "certificate": "/etc/messina/tls/scylla.pem",
    "keyfile": "/etc/messina/tls/scylla.pem",
    "truststore": "/etc/messina/tls/ca.pem",
}


@pytest.fixture(scope="module")
def rendered(tmp_path_factory):
    directory = tmp_path_factory.mktemp("role")
    files = [
        str(path)
        for kind in ("defaults", "vars")
        for role in ("messina", "scylla")
        for path in (REPOSITORY / "roles" / role / kind).rglob("*.yml")
    ]
    shown = ", ".join(f"'{name}': {value}" for name, value in SHOWN.items())
    content = f"{{{{ {{{shown}}} | to_json }}}}"
    tasks = [
        {"include_tasks": "write.yml", "vars": NEW_NODE | variables | {"case": name}}
        for name, variables in CASES.items()
    ]
    write = json.dumps([{"copy": {"content": content, "dest": f"{directory}/{{{{ case }}}}"}}])
    (directory / "write.yml").write_text(write.replace("roles/", f"{REPOSITORY}/roles/"))
    play = {"hosts": "localhost", "gather_facts": False, "vars_files": files, "tasks": tasks}
    given = {"messina_scylla_admin_password": "x", "messina_scylla_hosts": ["localhost"]}
    given |= {"_messina_addresses": {"localhost": "192.0.2.1"}, "messina_address": "192.0.2.1"}
    (directory / "play.yml").write_text(json.dumps([play]))
    command = [Path(sys.executable).with_name("ansible-playbook"), directory / "play.yml"]
    done = subprocess.run(
        [*command, f"--extra-vars={json.dumps(given)}"],
        input="",
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stdout
    return {name: json.loads((directory / name).read_text()) for name in CASES}


@pytest.mark.parametrize(
    ("release", "line", "key", "pin"),
    [
        ("6.2", "6.2", "a43e06657bac99e3", "6.2.*"),
        ("2025.1", "2025.1", "a43e06657bac99e3", "2025.1.*"),
        ("2026.1", "2026.1", "c503c686b007f39e", "2026.1.*"),
        ("2026.1.11", "2026.1", "c503c686b007f39e", "2026.1.11-*"),
        ("2026.2", "2026.2", "c503c686b007f39e", "2026.2.*"),
        ("installed", "2026.1", "c503c686b007f39e", "2026.1.3-0.1.abc-1"),
        ("joining", "2026.1", "c503c686b007f39e", "2026.1.3-0.1.abc-1"),
        ("upgrading", "2026.1", "c503c686b007f39e", "2026.1.*"),
    ],
)
def test_the_repository_its_key_and_the_pin(rendered, release, line, key, pin):
    found = rendered[release]
    assert found["repository"].endswith(f"/scylladb-{line}")
    assert found["key"].endswith(key)
    fields = dict(line.split(": ") for line in found["pin"].splitlines()[1:])
    parts = ("", "-server", "-kernel-conf", "-node-exporter", "-conf", "-python3", "-cqlsh")
    assert set(fields["Package"].split()) == {f"scylla{part}" for part in parts}
    assert (fields["Pin"], fields["Pin-Priority"]) == (f"version {pin}", "1001")


@pytest.mark.parametrize("release", RELEASES)
def test_what_the_built_in_defaults_get_wrong_is_stated(rendered, release):
    settings = rendered[release]["settings"]
    expected = {
        "num_tokens": 256,
        "tablets_mode_for_new_keyspaces": {"6.2": None, "2025.1": "disabled"}.get(
            release, "enabled"
        ),
        "audit": None if release == "6.2" else "table",
        "column_index_size_in_kb": 1 if release == "2026.2" else None,
        "sstable_format": "mt" if release == "2026.2" else None,
        "endpoint_snitch": "GossipingPropertyFileSnitch",
        "api_address": "127.0.0.1",
        "prometheus_address": "127.0.0.1",
        "authenticator": "PasswordAuthenticator",
        "authorizer": "CassandraAuthorizer",
        "auth_superuser_name": "admin",
        "client_encryption_options": TLS | {"enabled": True},
        "server_encryption_options": TLS
        | {"internode_encryption": "all", "require_client_auth": True},
        "native_transport_port_ssl": None,  # which would leave 9042 in clear text
    }
    assert {key: settings.get(key) for key in expected} == expected


def test_production_set_up_formats_no_disk_unasked(rendered):
    scripts = {step[0] for step in rendered["2026.1"]["setup"]}
    assert scripts >= {f"scylla_{part}_setup" for part in ("io", "sysconfig", "ntp", "coredump")}
    assert "scylla_raid_setup" not in scripts


def test_only_a_new_node_with_the_whole_machine_has_its_interrupts_tuned(rendered):
    def words(case):
        return {word for step in rendered[case]["setup"] for word in step}

    always = {"--set-clocksource", "scylla_fstrim_setup", "scylla_nofile_setup"}
    assert always <= words("with swap")
    for other in ("with swap", "with data"):
        assert words("dedicated") - words(other) == {"--setup-nic-and-disks", "scylla_swap_setup"}
    assert words("dedicated") - words("cores to fit") == {"--setup-nic-and-disks"}


@pytest.mark.parametrize("case", LIMITS)
def test_the_limits_on_memory_and_cores(rendered, case):
    _, *lines = rendered[case]["limits"].splitlines()
    assert lines == ([f'MEM_CONF="{LIMITS[case][1]}"'] if LIMITS[case][1] else [])


def test_an_upgrade_skips_only_the_lines_that_the_vendor_lets_it(rendered):
    assert {(a, b): rendered[f"{a} to {b}"]["may_upgrade"] for a, b in UPGRADES} == UPGRADES


def test_production_syncs_a_write_before_it_acknowledges_it(rendered):
    modes = [rendered[case]["settings"]["commitlog_sync"] for case in ("2026.1", "development")]
    assert modes == ["batch", "periodic"]
