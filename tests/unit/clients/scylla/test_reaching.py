"""Reaching nodes by name, behind NAT, and with a client certificate."""

import socket
import ssl
import uuid

import pytest
from cryptography.hazmat.primitives import serialization
from tests.support.certificates import Owner
from tests.support.mock_node import INET, mock_node

from messina.clients.scylla.cql import Cql
from messina.config.services import ScyllaSettings
from messina.config.settings import parse
from messina.core.errors import MessinaError
from messina.core.waiting import attempts
from messina.provision.tls import pem

OWNER, STRANGER = Owner(), Owner()
CERTIFICATE, KEY = OWNER.issue("client")
NAME, ELSEWHERE = "db1.example.test", "127.0.0.2"


@pytest.fixture(autouse=True)
def _only_one_name_has_an_address(monkeypatch):
    real = socket.getaddrinfo

    def look_up(host, *rest, **named):
        if host not in (NAME, "127.0.0.1", ELSEWHERE):
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return real("127.0.0.1" if host == NAME else host, *rest, **named)

    monkeypatch.setattr(socket, "getaddrinfo", look_up)


@pytest.fixture
def node():
    with mock_node() as made:
        yield made


@pytest.fixture
def secured(node, tmp_path):
    """Gives the node a certificate for a name. Returns a function that connects to it."""

    def secure(name, *, demands=False, issuer=OWNER):
        (tmp_path / "node.pem").write_text("".join(issuer.issue(name)))
        (tmp_path / "ca.pem").write_text(OWNER.ca)
        node.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        node.tls.load_cert_chain(tmp_path / "node.pem")
        node.tls.load_verify_locations(cadata=OWNER.ca)
        node.tls.verify_mode = ssl.CERT_REQUIRED if demands else ssl.CERT_NONE
        usual = {"hosts": [NAME], "port": node.settings.port, "ca": tmp_path / "ca.pem"}
        return lambda **given: Cql(ScyllaSettings(**usual | given, user="any", password="any"))

    return secure


def answers(cql):
    try:
        return len(cql.execute("SELECT * FROM system.local", timeout=5)) == 1
    except MessinaError:
        return False


@pytest.mark.parametrize(
    ("in_certificate", "given"),
    [
        (NAME, {}),
        ("*.example.test", {}),
        ("127.0.0.1", {}),
        (NAME, {"hosts": ["gone.example.test", NAME]}),
        ("cluster.internal", {"hosts": ["127.0.0.1"], "server_name": "cluster.internal"}),
        ("cluster.internal", {"check_hostname": False}),
    ],
)
def test_a_certificate_may_have_the_address_or_a_given_name(secured, in_certificate, given):
    with secured(in_certificate)(**given) as cql:
        assert answers(cql)


@pytest.mark.parametrize(
    ("in_certificate", "issuer", "given", "hint"),
    [
        ("db2.example.test", OWNER, {}, "server_name"),
        (NAME, OWNER, {"hosts": ["127.0.0.1"]}, "server_name"),
        (NAME, OWNER, {"server_name": "cluster.internal"}, "server_name"),
        (NAME, STRANGER, {}, "scylla.ca"),
    ],
)
def test_any_other_gets_no_password(node, secured, in_certificate, issuer, given, hint):
    with pytest.raises(MessinaError, match=f"certificate was refused.*{hint}"):
        secured(in_certificate, issuer=issuer)(**given)
    assert node.logins_before_error == 0


def test_a_session_comes_back_by_name_and_with_its_certificate(node, secured):
    with secured(NAME, demands=True)(client_certificate=CERTIFICATE, client_key=KEY) as cql:
        for connection in node.connections:
            if connection.fileno() >= 0:
                socket.socket.shutdown(connection, socket.SHUT_RDWR)
        assert any(not answers(cql) for _ in attempts(5, 0.01))
        assert any(answers(cql) for _ in attempts(15))


def test_a_client_certificate_may_be_in_files(secured, tmp_path):
    (tmp_path / "client.crt").write_text(CERTIFICATE)
    (tmp_path / "client.key").write_text(KEY)
    with secured(NAME, demands=True)(
        client_certificate={"file": tmp_path / "client.crt"},
        client_key={"file": tmp_path / "client.key"},
    ) as cql:
        assert answers(cql)


@pytest.mark.parametrize("pair", [(None, None), STRANGER.issue("c"), OWNER.issue("c", days=-0.5)])
def test_a_node_that_wants_another_client_certificate_is_understood(secured, pair):
    with pytest.raises(MessinaError, match="wants a client certificate"):
        secured(NAME, demands=True)(client_certificate=pair[0], client_key=pair[1])


def with_a_passphrase(key):
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    locked = serialization.BestAvailableEncryption(b"sesame")
    return pem.key(key, "").private_bytes(*form, locked).decode()


@pytest.mark.parametrize(
    ("key", "told"),
    [
        (OWNER.issue("another")[1], "is not the key of"),
        (with_a_passphrase(KEY), "has a passphrase"),
        ("client.key", "as PEM text"),
        ({"file": "/nonexistent"}, "Cannot read the secret"),
    ],
    ids=range(4),
)
def test_a_key_that_will_not_do_is_named_and_not_shown(secured, key, told):
    with pytest.raises(MessinaError, match=told) as refusal:
        secured(NAME)(client_certificate=CERTIFICATE, client_key=key)
    assert "PRIVATE" not in str(refusal.value)


def test_a_name_without_an_address_is_named(secured):
    with pytest.raises(MessinaError, match="host names has an address"):
        secured(NAME)(hosts=["gone.example.test"])


@pytest.mark.parametrize("by_id", [False, True])
def test_a_node_that_advertises_an_address_out_of_reach_needs_its_place(node, secured, by_id):
    node.local["rpc_address"] = (INET, socket.inet_aton(ELSEWHERE))
    connect, port = secured(NAME), node.settings.port
    with pytest.raises(MessinaError, match=f"own address: {ELSEWHERE}:{port}.*`addresses`"):
        connect()
    known_as = str(uuid.UUID(bytes=node.local["host_id"][1])).upper() if by_id else ELSEWHERE
    with connect(addresses={known_as: f"{NAME}:{port}"}) as cql:
        assert answers(cql)


@pytest.mark.parametrize(
    ("given", "told"),
    [
        ({"hosts": ["db:9142"]}, "The port goes in `port`"),
        ({"hosts": ["a..b"]}, "not a host's name"),
        ({"client_certificate": "text"}, "both client_certificate and client_key"),
        ({"server_name": "db", "tls": False}, "`server_name` is for TLS"),
        ({"server_name": "db", "check_hostname": False}, "would not be checked"),
        ({"addresses": {"db": "10.0.0.1"}}, "nor its host id"),
        ({"addresses": {"10.0.0.1": "db:70000"}}, "HOST:PORT"),
        ({"addresses": {"10.0.0.1": "db", "10.0.0.2": "db:9042"}}, "two nodes the same"),
    ],
)
def test_settings_that_cannot_work_are_refused(given, told):
    with pytest.raises(MessinaError, match=told):
        parse(ScyllaSettings, {"hosts": ["db"]} | given, "It")


def test_a_place_may_be_an_ipv6_address():
    addresses = {"FD00:0::1": "[::1]:30001", "10.0.0.2": "::1"}
    places = ScyllaSettings(hosts=["::1"], addresses=addresses).places
    assert places == {"fd00::1": ("::1", 30001), "10.0.0.2": ("::1", 9042)}
