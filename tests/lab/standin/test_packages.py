"""What the packages put on a node."""

import re

import pytest

pytestmark = pytest.mark.needs_standin


def test_it_calls_itself_a_stand_in_everywhere(node, run):
    version = node.shell("scylla --version").stdout.strip()
    assert re.fullmatch(r"2026\.1\.\d+-0\.\d{8}\.standin[0-9a-f]+", version)
    assert node.call("GET", "/storage_service/scylla_release_version") == version
    assert run("SELECT version FROM system.versions") == [{"version": version}]
    packages = node.shell("dpkg-query -W -f '${Version}\\n' 'scylla*'").stdout.split()
    assert packages == [f"{version}-1"] * 7
    assert "not ScyllaDB" in node.shell("journalctl -q -u scylla-server -g stand-in").stdout


def test_it_does_not_start_without_developer_mode_or_io_setup(node):
    done = node.shell("scylla --options-file /dev/null", check=False)
    assert done.returncode == 1
    assert "Bad I/O Scheduler configuration" in done.stderr


def test_scylla_setup_takes_only_the_vendors_arguments(node):
    harmless = "scylla_setup --no-raid-setup --no-io-setup --no-enable-service --no-ntp-setup"
    assert "nothing was tuned" in node.shell(f"{harmless} --nic lo").stdout
    assert node.shell(f"{harmless} --nic lo --turbo", check=False).returncode == 2
    assert node.shell(f"{harmless} --nic absent0", check=False).returncode == 2
