"""Certificates are judged by OpenSSL, in a handshake, and not by the library that made them."""

import grp
import os
import ssl
import stat
from datetime import datetime, timedelta

import pytest

from messina.core.errors import MessinaError
from messina.provision.secrets import generate
from messina.provision.secrets.vault import Vault
from messina.provision.tls import authority, identity, trust
from messina.provision.tls.identity import Identity

NAMES = ["192.0.2.1", "Node.example"]


class Host:
    def __init__(self, directory):
        self.directory = directory
        self.identity = Identity(directory / "service.pem", grp.getgrgid(os.getgid()).gr_name)

    def converge(self, certificate, key, *, names=NAMES, is_peer=True, renew=False, gated=True):
        """Return whether it needed a new certificate."""
        trust.ensure(self.directory, {"ca": certificate}, gated=gated, check=False)
        request = self.identity.request(names, certificate, renew=renew, check=False)
        if request:
            chain = authority.sign(
                certificate, key, **request, subject="service", is_peer=is_peer, days=90
            )
            self.identity.install(chain, None, names[0], check=False)
        return bool(request)

    def context(self, protocol):
        context = ssl.SSLContext(protocol)
        context.verify_mode, context.verify_flags = ssl.CERT_REQUIRED, ssl.VERIFY_X509_STRICT
        context.load_verify_locations(self.directory / "ca.pem")
        context.load_cert_chain(self.identity.path)
        return context


def shake_hands(client, server, name=NAMES[0]):
    there, back = ssl.MemoryBIO(), ssl.MemoryBIO()
    ends = [
        client.context(ssl.PROTOCOL_TLS_CLIENT).wrap_bio(back, there, server_hostname=name),
        server.context(ssl.PROTOCOL_TLS_SERVER).wrap_bio(there, back, server_side=True),
    ]
    for end in ends:
        with pytest.raises(ssl.SSLWantReadError):
            end.do_handshake()
    for end in ends:
        end.do_handshake()


@pytest.fixture
def hosts(tmp_path):
    return Host(tmp_path / "one/tls"), Host(tmp_path / "other/tls")


@pytest.fixture
def ca():
    return authority.new()


def test_peers_accept_each_other_under_their_own_names_alone(hosts, ca):
    assert [host.converge(*ca) for host in hosts * 2] == [True, True, False, False]
    shake_hands(*hosts)
    shake_hands(*hosts, name="node.example")
    with pytest.raises(ssl.SSLCertVerificationError, match="mismatch"):
        shake_hands(*hosts, name="192.0.2.2")
    modes = {p.name: stat.S_IMODE(p.stat().st_mode) for p in hosts[0].directory.iterdir()}
    public = dict.fromkeys(("ca.pem", "ca.p12", "service.crt"), 0o644)
    assert modes == public | {"service.pem": 0o640, "service.p12": 0o640}
    assert "PRIVATE" not in (hosts[0].directory / "service.crt").read_text()


def test_the_certificate_of_another_service_is_no_login(hosts, ca):
    hosts[0].converge(*ca, is_peer=False)
    hosts[1].converge(*ca)
    with pytest.raises(ssl.SSLError, match="purpose"):
        shake_hands(*hosts)


@pytest.mark.parametrize(("days", "renews"), [(55, False), (65, True)])
def test_it_is_renewed_in_the_last_third_of_its_life(hosts, ca, monkeypatch, days, renews):
    class Later(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + timedelta(days)

    hosts[0].converge(*ca)
    monkeypatch.setattr(identity, "datetime", Later)
    assert hosts[0].converge(*ca) is renews


@pytest.mark.parametrize("reason", [{"renew": True}, {"names": [*NAMES, "192.0.2.9"]}])
def test_a_renewal_replaces_the_key_too(hosts, ca, reason):
    def key():
        return hosts[0].identity.path.read_text().partition("BEGIN CERTIFICATE")[0]

    hosts[0].converge(*ca)
    before = key()
    assert hosts[0].converge(*ca, **reason)
    assert key() != before


def test_hosts_talk_throughout_a_change_of_authority(hosts, tmp_path):
    (tmp_path / "password").write_text("sesame")
    vault = Vault(tmp_path, tmp_path / "password")
    generate.init(vault)

    def present():
        return [vault.read()[f"messina_ca_{part}"] for part in ("certificate", "key")]

    first = present()
    for host in hosts:
        host.converge(*first)
    for step in (1, 2, 3):
        assert generate.rotate_authority(vault) == step
        for host in hosts:
            assert host.converge(*present()) is (step == 2)
            shake_hands(*hosts)
            shake_hands(*reversed(hosts))
    assert first[0] not in (hosts[0].directory / "ca.pem").read_text()
    assert first[1] not in vault.read().values()


def test_a_leap_to_another_authority_is_refused_unless_an_outage_is_accepted(hosts, ca):
    hosts[0].converge(*ca)
    other = authority.new()
    for leap in (other, (other[0] + ca[0], other[1])):
        with pytest.raises(MessinaError, match="in steps"):
            hosts[0].converge(*leap)
    assert (hosts[0].directory / "ca.pem").read_text() == ca[0]
    assert hosts[0].converge(*other, gated=False)


def test_an_own_certificate_must_fit_its_key_and_its_host(hosts, ca):
    def install(key, address):
        return hosts[1].identity.install(text, key, address, check=False).changed

    hosts[0].converge(*ca, names=["192.0.2.1", "*.db.example"])
    text = "\ufeff" + hosts[0].identity.path.read_text().replace("\n", "\r\n")
    with pytest.raises(MessinaError, match="is not the key of"):
        install(ca[1], "192.0.2.1")
    with pytest.raises(MessinaError, match=r"does not name 192\.0\.2\.2"):
        install(text, "192.0.2.2")
    with pytest.raises(MessinaError, match="not a private key"):
        install("/etc/ssl/private/host.key", "192.0.2.1")
    assert [install(text, "n1.db.example"), install(text, "192.0.2.1")] == [True, False]


def test_an_own_certificate_that_clients_would_refuse_is_not_installed(hosts, ca):
    def check(trusted=ca[0], address="192.0.2.1", *, peer=False, by_ip=False):
        identity.check_own(text, trusted, address, peer=peer, by_ip=by_ip)

    hosts[0].converge(*ca, is_peer=False)
    text = (hosts[0].directory / "service.crt").read_text()
    check(by_ip=True)
    with pytest.raises(MessinaError, match="vouches for CN=service"):
        check(authority.new()[0])
    with pytest.raises(MessinaError, match="clientAuth"):
        check(peer=True)
    with pytest.raises(MessinaError, match="lacks the IP address of localhost"):
        check(address="localhost", by_ip=True)


def test_an_authority_is_not_dropped_while_a_service_has_its_certificate(hosts, ca):
    new = authority.new()[0]
    hosts[0].converge(*ca)
    for step in (ca[0] + new, new + ca[0]):
        trust.ensure(hosts[0].directory, {"ca": step}, gated=True, check=False)
    with pytest.raises(MessinaError, match=r"service\.crt is still from"):
        trust.ensure(hosts[0].directory, {"ca": new}, gated=True, check=False)
