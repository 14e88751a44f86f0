"""A cluster with no way in but CQL, under a host name, that demands a client certificate."""

import json
import re
import shutil
import ssl
import time
from contextlib import ExitStack, contextmanager, suppress
from types import SimpleNamespace

import httpx
import psycopg
import pytest
import yaml
from tests.support.archive import instant
from tests.support.certificates import Owner
from tests.support.manual import assert_shown, transcripts
from tests.support.replication import new_keyspace

from messina.core.waiting import attempts

pytestmark = pytest.mark.long

NODE, HOST, NAME = "scylla1", "warehouse1", "db.example.test"
ROLE, PASSWORD = "cql_only_reader", "given-by-the-owner"
SETTINGS, OWNERS = "/etc/scylla/scylla.yaml", "/etc/scylla/owners"
SITE = ("site.yml", "--diff", "-vvv")
ROWS = {1: 10, 2: 20, 3: 30}


def write(lab, host, path, text):
    lab.exec(host, "sh", "-c", f"cat >{path}", input=text)


@contextmanager
def replaced(lab, host, path, change):
    before = lab.exec(host, "cat", path).stdout
    try:
        write(lab, host, path, change(before))
        yield
    finally:
        write(lab, host, path, before)


@contextmanager
def in_the_owners_hands(lab, owner):
    """Messina's services on the node are stopped, and its certificate has no address."""

    def demanding(text):
        options = dict.fromkeys(("certificate", "keyfile"), f"{OWNERS}.pem")
        options |= {"enabled": True, "require_client_auth": True, "truststore": f"{OWNERS}-ca.pem"}
        return yaml.safe_dump(yaml.safe_load(text) | {"client_encryption_options": options})

    def restart():
        with lab.stopped(NODE, "scylla-server"):
            pass

    write(lab, NODE, f"{OWNERS}.pem", "".join(reversed(owner.issue(NAME))))
    write(lab, NODE, f"{OWNERS}-ca.pem", owner.ca)
    with ExitStack() as stack:
        stack.callback(lab.exec, NODE, "rm", f"{OWNERS}.pem", f"{OWNERS}-ca.pem")
        for service in ("messina-agent", "messina-exporter"):
            stack.enter_context(lab.stopped(NODE, service))
        stack.callback(restart)
        stack.enter_context(replaced(lab, NODE, SETTINGS, demanding))
        restart()
        yield


@contextmanager
def without_earlier_metrics(lab):
    """Prometheus goes on judging a target's last samples for five minutes after it has left."""
    data = "/var/lib/messina-prometheus"
    with lab.stopped(HOST, "messina-prometheus"):
        lab.exec(HOST, "sh", "-c", f"mkdir /var/tmp/metrics && mv {data}/* /var/tmp/metrics")
    try:
        yield
    finally:
        with lab.stopped(HOST, "messina-prometheus"):
            back = f"rm -r {data}/*; mv /var/tmp/metrics/* {data} && rmdir /var/tmp/metrics"
            lab.exec(HOST, "sh", "-c", back)


def without_nodes(lab, directory):
    inventory = shutil.copytree(lab.info["inventory"], directory / "inventory")
    hosts = yaml.safe_load((inventory / "hosts.yml").read_text())
    groups = hosts["all"]["children"]
    for node in groups["scylla"].pop("hosts"):
        del groups["lab"]["hosts"][node]
    (inventory / "hosts.yml").write_text(yaml.safe_dump(hosts))
    return inventory


@contextmanager
def owners_session(lab, owner, directory):
    (identity := directory / "owner.pem").write_text("".join(owner.issue("owner")))
    with lab.cql_cluster() as cluster:
        cluster.ssl_context = ssl.create_default_context(cadata=owner.ca)
        cluster.ssl_context.check_hostname = False
        cluster.ssl_context.load_cert_chain(identity)
        cql = cluster.connect()
        cql.execute(f"CREATE ROLE {ROLE} WITH LOGIN = true AND PASSWORD = '{PASSWORD}'")
        try:
            yield cql
        finally:
            cql.execute(f"DROP ROLE {ROLE}")


@pytest.fixture(scope="module")
def team(lab, tmp_path_factory):
    """Follows docs/existing-systems.md, until the table flows."""
    directory, owner = tmp_path_factory.mktemp("cql_only"), Owner()
    inventory, config = without_nodes(lab, directory), directory / "messina.yml"
    certificate, key = owner.issue("client")
    for name, text in (("ca.pem", owner.ca), ("client.crt", certificate), ("client.key", key)):
        (directory / name).write_text(text)
    lab.run("ansible-vault", "encrypt", directory / "client.key")

    def from_file(name):
        return f"{{{{ lookup('file', '{directory / name}') }}}}"

    with ExitStack() as stack:
        stack.callback(lab.playbook, "site.yml", "--limit", HOST)
        keyspace = stack.enter_context(new_keyspace(lab))
        table, [address] = keyspace.qualified("accounts"), lab.info["cql"]["hosts"]
        stack.enter_context(replaced(lab, HOST, "/etc/hosts", lambda s: f"{s}\n{address} {NAME}\n"))
        stack.enter_context(in_the_owners_hands(lab, owner))
        cql = stack.enter_context(owners_session(lab, owner, directory))
        cql.execute(f"CREATE TABLE {table} (id int PRIMARY KEY, balance int)")
        for row in ROWS.items():
            cql.execute(f"INSERT INTO {table} (id, balance) VALUES (%s, %s)", row)
        variables = {
            "messina_controller_config": str(config),
            "messina_outside_scylla": {
                "hosts": [NAME],
                "ca": from_file("ca.pem"),
                "client_certificate": from_file("client.crt"),
                "pipeline_user": ROLE,
            },
            "messina_scylla_client_key": from_file("client.key"),
            "messina_scylla_pipeline_password": PASSWORD,
            "messina_scylla_admin_password": "",
            "messina_tables": [{"name": f"{keyspace.name}.*"}],
        }
        (inventory / "group_vars/all/zzz.yml").write_text(yaml.safe_dump(variables))

        stopped = lab.playbook(*SITE, inventory=inventory, check=False).output
        statements = re.findall(r"(?:ALTER TABLE|GRANT SELECT) [^;]+;", stopped.split("fatal:")[-1])
        assert statements, stopped[-4000:]
        for statement in statements:
            cql.execute(statement.replace("''", "'").replace('\\"', '"'))
        done = lab.playbook(*SITE, inventory=inventory).output

        def messina(*words, **options):
            return lab.exec(HOST, "messina", *words, **options)

        messina("wait", "--timeout", "3m")
        yield SimpleNamespace(
            table=table, cql=cql, messina=messina, config=config, key=key, outputs=(stopped, done)
        )


def replica(lab, query):
    with psycopg.connect(lab.info["postgres"]["dsn"], connect_timeout=30) as db:
        return db.execute(query).fetchall()


def test_the_run_stops_before_any_service_and_never_shows_the_key(lab, team):
    stopped, done = team.outputs
    assert "PLAY [Provision PostgreSQL]" not in stopped
    assert "does not back up this ScyllaDB" in done
    secret, journal = team.key.splitlines()[2], lab.exec(HOST, "journalctl", "--since=-20min")
    assert [secret in text for text in (stopped, done, journal.stdout)] == [False] * 3
    files = lab.exec(HOST, "grep", "-rlF", "--", secret, "/etc").stdout.split()
    assert lab.exec(HOST, "stat", "--format=%U %G %a", *files).stdout == "root messina 640\n"


def test_a_mistake_is_in_history_and_is_undone(lab, team):
    rows, began = f"SELECT id, balance FROM {team.table}", instant()
    assert dict(replica(lab, rows)) == ROWS
    team.cql.execute(f"UPDATE {team.table} SET balance = 1000 WHERE id = 1")
    team.cql.execute(f"DELETE FROM {team.table} WHERE id = 2")
    undo = ("undo", team.table, f"--since={began}", f"--until={instant()}", "--confirm=lab")
    refused = team.messina(*undo, check=False)
    assert (refused.returncode, "MODIFY" in refused.stderr) == (2, True), refused.stderr
    team.cql.execute(f"GRANT MODIFY ON {team.table} TO {ROLE}")
    assert any(team.messina(*undo, check=False).returncode == 0 for _ in attempts(30))
    assert dict(map(tuple, team.cql.execute(rows))) == dict(replica(lab, rows)) == ROWS
    history = team.table.replace(".", "_history.")
    versions = replica(lab, f"SELECT balance FROM {history} WHERE id = 1 ORDER BY _valid_from")
    assert versions == [(10,), (1000,), (10,)]

    from_a_backup = ("--key=id=2", f"--until={began}", "--backup=any", "--confirm=lab")
    refused = team.messina("restore", team.table, *from_a_backup, check=False)
    assert (refused.returncode, "so this needs a backup. Snapshots" in refused.stderr) == (
        2,
        True,
    ), refused.stderr


def test_a_difference_is_found_and_repaired(lab, team):
    replica(lab, f"UPDATE {team.table} SET balance = 0 WHERE id = 3 RETURNING id")
    found = team.messina("reconcile", team.table, "--json", check=False)
    assert (found.returncode, json.loads(found.stdout)["mismatch"]) == (1, 1)
    team.messina("repair", team.table)
    assert dict(replica(lab, f"SELECT id, balance FROM {team.table}")) == ROWS


def test_nothing_misses_the_nodes_or_their_backups(lab, team):
    assert "backup" not in team.messina("status").stdout.lower()
    checks = json.loads(team.messina("doctor", "--json").stdout)["checks"]
    assert [check for check in checks if check["problem"]] == []
    assert {"backups", "certificates", "conditional writes"} <= {check["name"] for check in checks}
    [(_, command, refusal)] = transcripts("docs/existing-systems.md")
    assert_shown(refusal, lab.exec(HOST, *command.split(), check=False).stderr)

    def labels(expression, label):
        with suppress(httpx.HTTPError):  # while it starts
            answer = prometheus.get("/api/v1/query", params={"query": expression})
            found = answer.raise_for_status().json()["data"]["result"]
            return {series["metric"][label] for series in found}
        return None

    def state():
        return (
            labels("messina_replication_lag_seconds < 30", "table"),
            labels(
                "messina_certificate_expiry_timestamp_seconds < time() + 91 * 86400", "certificate"
            ),
            labels("ALERTS{alertname!='MessinaRowsRepaired'}", "alertname"),
        )

    wanted = ({team.table}, {"scylla_client_certificate"}, set())
    with without_earlier_metrics(lab), lab.prometheus() as prometheus:
        assert any(state() == wanted for _ in attempts(60, 2)), state()
        time.sleep(20)  # until every host has been asked, and the rules have seen that
        assert state() == wanted


def test_the_controller_needs_its_certificate_and_can_erase(lab, team, tmp_path):
    def messina(*words, **changes):
        settings = yaml.safe_load(team.config.read_text())
        settings["scylla"] |= {"hosts": lab.info["cql"]["hosts"], "server_name": NAME} | changes
        (config := tmp_path / "messina.yml").write_text(yaml.safe_dump(settings))
        return lab.messina(*words, "--config", config, check=False)

    refused = messina("reconcile", team.table, client_certificate=None, client_key=None)
    assert "client certificate" in refused.stderr

    team.cql.execute(f"INSERT INTO {team.table} (id, balance) VALUES (4, 40)")
    team.cql.execute(f"DELETE FROM {team.table} WHERE id = 4")
    team.messina("wait")
    erased = messina("erase", team.table, "id=4", "--confirm=lab")
    assert "ask whoever runs the cluster" in erased.stdout, erased.stderr
    history = team.table.replace(".", "_history.")
    assert replica(lab, f"SELECT * FROM {history} WHERE id = 4") == []
