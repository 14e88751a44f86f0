"""The lab itself, tried on a second one so that the shared lab is left alone."""

import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import boto3
import pytest
from tests.support.lab import REPOSITORY, Lab

from messina.core.waiting import attempts

pytestmark = pytest.mark.long

NAME = "life-cycle"
BOOT_ID = "/proc/sys/kernel/random/boot_id"


@contextmanager
def new_lab(_):
    lab = Lab(NAME)
    lab.command("down")
    with ThreadPoolExecutor() as pool:  # Two at once, which must take turns.
        list(pool.map(lab.command, ["up", "up"]))
    yield lab
    lab.command("down")


@pytest.fixture
def spare(worn):
    return worn


def processes():
    found = set()
    for path in Path("/proc").glob("[0-9]*/cgroup"):
        with suppress(OSError):
            zombie = "State:\tZ" in path.with_name("status").read_text()
            if f"/messina-lab-{NAME}/" in path.read_text() and not zombie:
                found.add(int(path.parent.name))
    return found


def crash():
    for _ in attempts(30):
        if not (alive := processes()):
            return
        for pid in alive:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
    pytest.fail("The lab outlived SIGKILL")


def s3_client(lab):
    s3 = lab.info["s3"]
    session = boto3.Session(s3["access_key"], s3["secret_key"], region_name="us-east-1")
    return session.client("s3", endpoint_url=s3["endpoint"])


def ip(*args):
    return subprocess.run(["ip", *args], capture_output=True, text=True, check=True).stdout


def test_exec_passes_input_output_and_status(spare):
    script = 'cat; echo "$1" >&2; exit 7'
    done = spare.exec("stream1", "sh", "-c", script, "sh", "a  'b", input="in", check=False)
    assert (done.stdout, done.stderr, done.returncode) == ("in", "a  'b\n", 7)


def test_hosts_have_apt_but_no_route_out(spare):
    spare.exec("stream1", "apt-get", "update", "--error-on=any")
    (route,) = spare.exec("stream1", "ip", "-4", "route").stdout.splitlines()
    assert "/24 dev eth0" in route


def test_a_copy_of_the_inventory_works_and_checks_host_keys(spare, tmp_path):
    copy = shutil.copytree(spare.info["inventory"], tmp_path / "an inventory")
    ping = ("ansible", "--inventory", copy, "scylla", "--module-name", "ping")
    no_shared_connection = {"ANSIBLE_SSH_ARGS": "-o ControlPath=none"}
    assert "pong" in spare.run(*ping, env=no_shared_connection, cwd=tmp_path).stdout

    (copy / ".ssh/known_hosts").write_text("")
    refused = spare.run(*ping, env=no_shared_connection, cwd=tmp_path, check=False)
    assert "Host key verification failed" in refused.stdout


def test_up_again_restarts_nothing_and_keeps_added_files(spare):
    added = Path(spare.info["inventory"], "group_vars/all/tables.yml")
    added.write_text("messina_tables: []\n")
    boot = spare.exec("scylla1", "cat", BOOT_ID).stdout

    spare.command("up")

    assert spare.exec("scylla1", "cat", BOOT_ID).stdout == boot
    assert added.read_text() == "messina_tables: []\n"
    assert Lab(NAME).info == spare.info


def test_up_refuses_another_engine(spare):
    done = spare.command("up", "--engine", "scylladb", check=False)
    assert done.returncode == 2
    assert "messina-lab down" in done.stderr


def test_reboot_shuts_down_cleanly_and_returns(spare):
    boots = [spare.exec(host, "cat", BOOT_ID).stdout for host in ("scylla1", "stream1")]
    unit = ("-p", "ExecStop=touch /root/stopped", "sleep", "infinity")
    spare.exec("scylla1", "systemd-run", *unit)
    spare.exec("scylla1", "timeout", "20", "sh", "-c", "seq 100000 >/dev/console")

    spare.command("reboot", "scylla1")

    assert spare.exec("scylla1", "cat", BOOT_ID).stdout != boots[0]
    assert spare.exec("stream1", "cat", BOOT_ID).stdout == boots[1]
    spare.exec("scylla1", "test", "-e", "/root/stopped")


@pytest.mark.parametrize("network", ["left over", "gone"])
def test_up_after_a_crash_keeps_the_data(spare, network):
    spare.exec("warehouse1", "tee", "/root/kept", input=network)
    s3_client(spare).put_object(Bucket="messina", Key="kept", Body=network.encode())
    crash()
    if network == "gone":  # As after a reboot of this machine.
        for namespace in Path("/run/netns").glob(f"messina-lab-{NAME}.*"):
            ip("netns", "delete", namespace.name)
    assert "is not running" in spare.exec("warehouse1", "true", check=False).stderr

    spare.command("up")

    assert spare.exec("warehouse1", "cat", "/root/kept").stdout == network
    logs = Path(spare.info["inventory"]).with_name("logs")
    assert "redirected to leader" not in (logs / "s3.log").read_text()  # it can hang the master
    kept = s3_client(spare).get_object(Bucket="messina", Key="kept")
    assert kept["Body"].read() == network.encode()


def test_the_lab_does_not_depend_on_the_checkout(spare):
    state = Path(spare.info["inventory"]).parent
    settings = [*state.glob("*"), *state.glob("inventory/**/*"), *state.glob("*/*.conf")]
    settings += [Path(f"/proc/{pid}/cmdline") for pid in processes()]
    assert [p for p in settings if p.is_file() and bytes(REPOSITORY) in p.read_bytes()] == []


def test_without_root_it_says_so():
    # Root is dropped late, since other users may be unable to read the checkout.
    script = "import os; from messina_lab import cli; os.setuid(65534); cli.main()"
    done = subprocess.run(
        [sys.executable, "-c", script, "up"], capture_output=True, text=True, check=False
    )
    assert done.returncode == 2
    assert "needs root" in done.stderr


@pytest.mark.wear(1)
def test_down_leaves_nothing(spare):
    subnet = spare.info["cql"]["hosts"][0].rpartition(".")[0] + "."

    def traces():
        places = ["/var/lib/messina-lab", "/run/netns", "/run/systemd/nspawn", "/sys/fs/cgroup"]
        patterns = (f"*{NAME}*", f"*/*{NAME}*")
        return {
            "processes": processes(),
            "files": [p for place in places for n in patterns for p in Path(place).glob(n)],
            "mounts": NAME in Path("/proc/mounts").read_text(),
            "addresses": subnet in ip("address"),
        }

    assert all(traces().values())
    spare.command("down")
    assert not any(traces().values()), traces()
