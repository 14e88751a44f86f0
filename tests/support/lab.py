"""Drives a lab as a user does: through `messina-lab`, `ansible-playbook` and `messina`."""

import json
import os
import re
import shlex
import ssl
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import httpx
import pytest
import yaml
from cassandra.auth import PlainTextAuthProvider
from cassandra.cluster import EXEC_PROFILE_DEFAULT, Cluster, ConsistencyLevel, ExecutionProfile
from cassandra.policies import ConstantReconnectionPolicy
from tests.support.server import Server

from messina.core.waiting import attempts
from messina_lab import state
from messina_lab.info import WHOLE_OUTPUT

REPOSITORY = Path(__file__).parents[2]
# Tests count backups, and drop tables at any moment.
NO_UNASKED_BACKUP = "messina_backup_settings: {event_interval: 20s, when_unprotected: false}\n"
_SECONDS = 3000  # a change can take half an hour to roll through the largest lab


@dataclass(frozen=True)
class PlaybookRun:
    returncode: int
    output: str

    @property
    def recap(self):
        """The PLAY RECAP, as {host: {"ok": 3, "changed": 0, "failed": 0, ...}}."""
        rows = re.findall(r"^(\S+)\s+: (ok=.*)$", self.output.rpartition("PLAY RECAP")[2], re.M)
        return {
            host: {name: int(count) for name, count in re.findall(r"(\w+)=(\d+)", counts)}
            for host, counts in rows
        }

    @property
    def changed(self):
        assert self.recap, f"The run reached no host:\n{self.output}"
        return sum(counts["changed"] for counts in self.recap.values())


class Lab:
    """Each method fails the test when its command fails, unless it is given `check=False`."""

    has_hosts = has_node = True
    node = None
    """The `node` of a configuration, if it differs from the defaults."""

    def __init__(self, name=None, programs=None):
        """`programs` is the `bin` of another installation of Messina, which then does the work."""
        self.name = name or state.chosen_name()
        self._programs = programs or Path(sys.executable).parent
        # In the checkout, ansible.cfg would choose the checkout's collection.
        self._cwd = {"cwd": programs or REPOSITORY}

    def command(self, *args, **options):
        """Run `messina-lab`."""
        return _run(["messina-lab", *args], self._base_env, **self._cwd | options)

    @cached_property
    def info(self):
        return json.loads(self.command("info", "--json").stdout)

    @cached_property
    def server(self):
        with self.cql_cluster() as cluster:
            return Server.of(cluster.connect())

    def forget(self):
        """Read the passwords again, after they have been changed."""
        for cached in ("info", "_vault"):
            vars(self).pop(cached, None)

    @property
    def config(self):
        return Path(self.info["config"])

    @property
    def env(self):
        """The whole environment in which Ansible and `messina` reach this lab."""
        config = {"MESSINA_CONFIG": self.info["config"]}
        return self._base_env | self.info["env"] | WHOLE_OUTPUT | config

    def run(self, *command, env=None, **options):
        """Run a program on this machine, in the lab's environment plus `env`."""
        return _run(command, self.env | (env or {}), **self._cwd | options)

    def exec(self, host, *command, **options):
        return self.command("exec", host, "--", *command, **options)

    @contextmanager
    def stopped(self, host, service):
        self.exec(host, "systemctl", "stop", service)
        try:
            yield
        finally:
            self.exec(host, "systemctl", "start", service)
            if service == "scylla-server":  # it tells systemd that it is ready before it serves
                listener = ("ss", "-Hltn", "sport = :9042")
                assert any(self.exec(host, *listener).stdout for _ in attempts(120, 0.2))

    @contextmanager
    def frozen(self, host, service):
        self.exec(host, "systemctl", "kill", "--signal=STOP", service)
        try:
            yield
        finally:
            self.exec(host, "systemctl", "kill", "--signal=CONT", service)

    def messina(self, *args, **options):
        return self.run("messina", *args, **options)

    def playbook(self, path, *args, variables=None, inventory=None, **options):
        """Run a playbook. `variables` become extra variables, with their types kept."""
        extra = ["--extra-vars", json.dumps(variables, default=str)] if variables else []
        inventory = inventory or self.info["inventory"]
        command = ["ansible-playbook", "--inventory", inventory, path, *args, *extra]
        done = self.run(*command, stderr=subprocess.STDOUT, **options)
        return PlaybookRun(done.returncode, done.stdout)

    @property
    def tls(self):
        """Trusts the lab's authority alone."""
        return ssl.create_default_context(cafile=self.info["cql"]["ca"])

    def cql_cluster(self, user=None, password=None, *, first_nodes=None):
        """A driver `Cluster`, not yet connected. It logs in as admin unless told otherwise."""
        cql = self.info["cql"]
        profile = ExecutionProfile(consistency_level=ConsistencyLevel.QUORUM, request_timeout=60)
        return Cluster(
            cql["hosts"][:first_nodes],
            port=cql["port"],
            auth_provider=PlainTextAuthProvider(user or cql["user"], password or cql["password"]),
            ssl_context=self.tls if cql["ca"] else None,
            protocol_version=4,
            connect_timeout=30,
            control_connection_timeout=30,
            reconnection_policy=ConstantReconnectionPolicy(1, None),
            idle_heartbeat_interval=10,
            execution_profiles={EXEC_PROFILE_DEFAULT: profile},
        )

    def rest(self, section):
        """An HTTP client for `connect` or `registry`."""
        found = yaml.safe_load(self.config.read_text())[section]
        url, login = found["url"].split(",")[0], (found["user"], found["password"])
        return httpx.Client(base_url=url, auth=login, verify=self.tls, timeout=60, trust_env=False)

    def prometheus(self):
        found = self.info["prometheus"]
        login = found["user"], found["password"]
        return httpx.Client(
            base_url=found["url"], auth=login, verify=self.tls, timeout=60, trust_env=False
        )

    def secret(self, name):
        """A variable from the inventory's Vault file."""
        return self._vault[name]

    @cached_property
    def _vault(self):
        path = Path(self.info["inventory"], "group_vars/all/vault.yml")
        return yaml.safe_load(self.run("ansible-vault", "view", path).stdout)

    @property
    def _base_env(self):
        path = f"{self._programs}{os.pathsep}{os.environ['PATH']}"
        return os.environ | {"MESSINA_LAB": self.name, "PATH": path}


class GivenCluster(Lab):
    """Any ScyllaDB and PostgreSQL, from a file with the `cql` and `postgres` of a lab's `info`.

    If its only node is on this machine, the file's `node` has its `api_url` and `data_directory`.
    """

    has_hosts = False

    def __init__(self, description, scratch):
        super().__init__("given")
        given, config = json.loads(Path(description).read_text()), scratch / "messina.yml"
        given["cql"] = {"port": 9042, "ca": None} | given["cql"]
        given["cql"].setdefault("tls", given["cql"]["ca"] is not None)
        self.info = given | {"config": str(config), "env": {}}
        self.node = given.get("node")
        self.has_node = self.node is not None
        config.write_text(json.dumps({"scylla": given["cql"], "postgres": given.get("postgres")}))

    def exec(self, host, *command, **options):
        if not self.has_node:
            pytest.skip("the cluster's file has no `node`")
        return self.run(*command, **options)

    def command(self, *args, **options):
        pytest.fail("This test needs a lab's hosts. `make test-cluster` runs those that do not.")


@contextmanager
def own_lab(name, *options, before_up=lambda lab: None, prepare=lambda lab: None):
    """A new lab, provisioned and then removed. MESSINA_OWN_LAB names one to use as it is."""
    if kept := os.environ.get("MESSINA_OWN_LAB"):
        yield Lab(kept)
        return
    lab = Lab(name)
    lab.command("down")
    before_up(lab)
    lab.command("up", *options)
    Path(lab.info["inventory"], "group_vars/all/tests.yml").write_text(NO_UNASKED_BACKUP)
    prepare(lab)
    lab.playbook("site.yml")
    yield lab
    lab.command("down")


def hosts_of(group):
    """The lab's hosts in an inventory group, or in `all`, as a module's `testinfra_hosts`."""
    lab = state.load(state.chosen_name())
    return [
        f"ssh://{host.name}?ssh_config={lab.ssh_config}"
        for host in lab.hosts
        if group in ("all", *host.groups)
    ]


def _run(command, env, *, check=True, input="", timeout=_SECONDS, **options):  # noqa: A002
    __tracebackhide__ = True  # Its arguments hold the whole environment.
    words = [str(word) for word in command]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    done = subprocess.run(words, env=env, input=input, timeout=timeout, **options)
    if check and done.returncode:
        output = f"{done.stdout}\n{done.stderr or ''}"
        raise AssertionError(f"`{shlex.join(words)}` exited {done.returncode}:\n{output[-8000:]}")
    return done
