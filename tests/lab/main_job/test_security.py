"""Every listener on the lab's hosts refuses a stranger, and no secret is in sight."""

import re
import socket
import ssl
import struct
from contextlib import suppress
from ipaddress import ip_address

import httpx
import psycopg
import pytest
import yaml
from cassandra.cluster import Cluster, NoHostAvailable
from confluent_kafka import KafkaError, KafkaException, Producer
from confluent_kafka.admin import AdminClient, NewTopic

from messina_lab import state

HOSTS = ("scylla1", "stream1", "warehouse1")
# Metadata for no topic, which any client may send first.
KAFKA_REQUEST = struct.pack(">ihhihi", 14, 3, 1, 1, -1, 0)
VISIBLE = """ps -e -ww -o args; journalctl --no-pager --all; systemctl show '*'; cat /etc/cron.d/*
    find /etc /root /home /tmp /var/tmp /var/log /var/lib /run -xdev -type f -size -2M \
      ! -path '/var/lib/dpkg/*' ! -path '/var/lib/apt/*' -print0 |
    runuser -u nobody -- xargs -0 grep -ahsE '[0-9a-f]{40}|[A-Za-z0-9+/]{64}'; true"""


def talk(address, port, request, tls=None):
    """The first bytes of the answer. None of them is a refusal."""
    with (
        socket.create_connection((address, port), timeout=30) as plain,
        suppress(ssl.SSLError, ConnectionError),
        tls.wrap_socket(plain, server_hostname=address) if tls else plain as connection,
    ):
        connection.sendall(request)
        return connection.recv(64)
    return b""


def ssh(lab, address, port):
    tried = lab.run(
        *("ssh", "-F/dev/null", "-oBatchMode=yes", "-oPubkeyAuthentication=no"),
        *(
            "-oStrictHostKeyChecking=no",
            "-oUserKnownHostsFile=/dev/null",
            f"root@{address}",
            "true",
        ),
        check=False,
    )
    assert "Permission denied" in tried.stderr


def cql(lab, address, port):
    no_tls = "Connection|closed|protocol version 21"  # which is how TLS's alert begins
    for tls, refusal in ((lab.tls, "requires authentication"), (None, no_tls)):
        cluster = Cluster([address], port=port, ssl_context=tls, protocol_version=4)
        with cluster, pytest.raises(NoHostAvailable, match=refusal):
            cluster.connect()


def peers_only(lab, address, port):
    tls = lab.tls
    tls.maximum_version = ssl.TLSVersion.TLSv1_2  # which refuses a client during the handshake
    with (
        socket.create_connection((address, port), timeout=30) as plain,
        pytest.raises((ssl.SSLError, ConnectionError)) as refusal,
    ):
        tls.wrap_socket(plain, server_hostname=address)
    assert not isinstance(refusal.value, ssl.SSLCertVerificationError)
    assert "WRONG_VERSION" not in str(refusal.value)  # as from a port in clear text


def kafka(lab, address, port):
    assert talk(address, port, KAFKA_REQUEST, lab.tls) == b""
    assert talk(address, port, KAFKA_REQUEST)[:1] in (b"", b"\x15")  # TLS's alert
    versions = struct.pack(">ihhih", 10, 18, 0, 1, -1)  # the one request that needs no login
    assert talk(address, port, versions, lab.tls)[4:8] == b"\0\0\0\1"


def https(lab, address, port):
    for path in ("/", "/connectors", "/apis/ccompat/v7/subjects", "/apis/registry/v3/system/info"):
        for login in (None, ("messina", "wrong")):
            url = f"https://{address}:{port}{path}"
            status = httpx.get(url, auth=login, verify=lab.tls, timeout=60).status_code
            assert status == 401 or (status, port, path[:5]) == (404, 8083, "/apis"), url
    assert b"HTTP/1.1 2" not in talk(address, port, b"GET / HTTP/1.0\r\n\r\n")


def metrics(lab, address, port):
    for path in ("/", "/metrics", "/metrics/node", "/host", "/api/v1/alerts", "/user/alerts.html"):
        for login in (None, ("messina", "wrong")):
            url = f"https://{address}:{port}{path}"
            assert httpx.get(url, auth=login, verify=lab.tls, timeout=60).status_code == 401, url
    assert b" 200 " not in talk(address, port, b"GET /metrics HTTP/1.0\r\n\r\n")


def postgresql(lab, address, port):
    dsn = lab.info["postgres"]["dsn"]
    for options, refusal in (
        ({"password": ""}, "no password"),
        ({"sslmode": "disable"}, "no encr"),
    ):
        with pytest.raises(psycopg.OperationalError, match=refusal):
            psycopg.connect(dsn, connect_timeout=30, **options)


STRANGERS = {22: ssh, 9092: kafka, 8083: https, 8443: https, 5432: postgresql}
STRANGERS |= dict.fromkeys((9042, 19042), cql) | dict.fromkeys((9090, 9742), metrics)
STRANGERS |= dict.fromkeys((7000, 7001, 9091, 9093), peers_only)


def open_ports(lab, host):
    """Those of TCP and UDP that are not on loopback alone."""
    ports = set()
    for line in lab.exec(host, "ss", "-Hltun").stdout.splitlines():
        address, _, port = line.split()[4].rpartition(":")
        address = address.strip("[]").removeprefix("::ffff:").partition("%")[0]
        if address == "*" or not ip_address(address).is_loopback:
            ports.add(int(port))
    return ports


@pytest.mark.parametrize("host", HOSTS)
def test_each_listener_refuses_a_stranger(lab, host):
    layout, ports = state.load(lab.name), open_ports(lab, host)
    assert len(ports) > 1
    assert ports <= set(STRANGERS)
    for port in ports:
        STRANGERS[port](lab, layout.address(layout.host(host)), port)


@pytest.mark.parametrize("user", ["pipeline", "connect"])
def test_a_service_reaches_no_other_topic_and_makes_none(lab, user):
    password = lab.secret(f"messina_kafka_{user}_password")
    login = lab.info["kafka"] | {"sasl.username": f"messina_{user}", "sasl.password": password}
    own, others = "messina-checkpoints", "connect-configs"
    own, others = (own, others) if user == "pipeline" else (others, own)
    admin = AdminClient(login)
    assert {own, others} & set(admin.list_topics(timeout=30).topics) == {own}
    for answers in (admin.create_topics([NewTopic("unasked", 1)]), admin.delete_topics([own])):
        with pytest.raises(KafkaException, match="TOPIC_AUTHORIZATION_FAILED"):
            next(iter(answers.values())).result(30)
    error = Producer(login).list_topics(others, timeout=30).topics[others].error
    assert error.code() == KafkaError.TOPIC_AUTHORIZATION_FAILED


def secrets_of(lab):
    """By name. Of a key, a line from its middle."""
    vault = f"{lab.info['inventory']}/group_vars/all/vault.yml"
    found = yaml.safe_load(lab.run("ansible-vault", "view", vault).stdout)
    del found["messina_ca_certificate"], found["messina_backup_access_key"]
    found = {name: value for name, value in found.items() if "allow_unencrypted" not in name}
    found["messina_ca_key"] = found["messina_ca_key"].splitlines()[1]
    for host in HOSTS:
        keys = lab.exec(host, "sh", "-c", "grep -A1 'BEGIN PRIVATE' /etc/messina/tls/*.pem").stdout
        found |= dict(re.findall(r"^(\S+\.pem)-(\S{64})$", keys, re.MULTILINE))
    assert len(found) >= 18
    return found


def leaks(secrets, text):
    """Only names, so that a failure prints no secret."""
    return [name for name, value in secrets.items() if value in text]


def test_no_secret_is_in_ansibles_most_verbose_output(lab, provisioning_output):
    assert "invocation" in provisioning_output
    assert leaks(secrets_of(lab), provisioning_output) == []


def test_no_secret_is_in_sight_on_a_host(lab):
    secrets = secrets_of(lab)
    for host in HOSTS:
        decoy = "ab" * 20
        lab.exec(host, "install", "--mode=644", "/dev/stdin", "/etc/decoy", input=decoy)
        visible = lab.exec(host, "sh", "-c", f"{VISIBLE}; rm /etc/decoy", errors="replace").stdout
        assert leaks(secrets | {"decoy": decoy}, visible) == ["decoy"], host
        ca_key = ("grep", "-rlFf-", "/etc", "/opt/messina/venv/installed", "/root", "/var/log")
        assert lab.exec(host, *ca_key, input=secrets["messina_ca_key"], check=False).stdout == ""


def test_the_exporter_has_none_of_the_pipelines_secrets_and_still_gives_its_metrics(lab):
    as_it_runs = """pid=$(systemctl show --value --property=MainPID messina-exporter)
        groups=$(sed -n 's/^Groups:\\s*//p' /proc/$pid/status | xargs | tr ' ' ,)
        for secret in /etc/messina/secrets/*; do
            setpriv --reuid=messina-exporter --regid=messina-exporter --groups="$groups" \\
                head -c0 "$secret" 2>&1
        done; ls /etc/messina/secrets | wc -l"""
    *refusals, secrets = lab.exec("warehouse1", "sh", "-c", as_it_runs).stdout.splitlines()
    assert sum("Permission denied" in line for line in refusals) == int(secrets) > 4

    login = "messina", lab.secret("messina_monitoring_password")
    url = lab.info["prometheus"]["url"].replace(":9090", ":9742/metrics")
    page = httpx.get(url, auth=login, verify=lab.tls, timeout=60).text
    for service in ("metrics", "postgres", "kafka", "registry", "connect"):
        assert f'messina_service_up{{service="{service}"}} 1.0' in page


def test_postgresqls_superuser_logs_in_only_from_where_the_inventory_says(lab):
    server = lab.info["prometheus"]["url"].split("/")[2].partition(":")[0]
    psql = ("psql", "--no-password", f"host={server} user=postgres dbname=messina", "-c", "")
    assert "pg_hba.conf rejects" in lab.exec("warehouse1", *psql, check=False).stderr
    psycopg.connect(lab.info["postgres"]["dsn"], connect_timeout=30).close()


def test_the_registrys_reader_changes_nothing(lab):
    schema, subject = {"schema": '"long"'}, "/subjects/read-by-a-consumer"
    reader = "reader", lab.secret("messina_registry_reader_password")
    with lab.rest("registry") as api:
        known = api.post(f"{subject}/versions", json=schema).json()["id"]
        try:
            assert api.get(f"/schemas/ids/{known}", auth=reader).json()["schema"] == '"long"'
            assert api.post(subject, json=schema, auth=reader).json()["id"] == known
            for refused in (
                api.delete(subject, auth=reader),
                api.post("/subjects/another/versions", json=schema, auth=reader),
                api.put("/config", json={"compatibility": "BACKWARD"}, auth=reader),
            ):
                assert refused.status_code == 403, refused.request
        finally:
            api.delete(subject)
            api.delete(subject, params={"permanent": True})
