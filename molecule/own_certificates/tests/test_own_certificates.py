"""Certificates that OpenSSL issued, with RSA keys and an intermediate. Messina has no CA key."""

import shutil
import subprocess

import pytest
from cryptography import x509
from tests.support.lab import own_lab
from tests.support.load import Load, declare_ledger
from tests.support.served import served_certificates

from messina.core.waiting import attempts
from messina_lab import state

pytestmark = pytest.mark.timeout(3600)  # the first test also provisions the lab


def issue(folder, name, issuer=None, *extensions):
    signed = ("-CA", f"{issuer}.crt", "-CAkey", f"{issuer}.key") if issuer else ()
    command = [
        *("openssl", "req", "-x509", "-newkey", "rsa:2048", "-noenc", "-days", "365", *signed),
        *("-subj", f"/O=Example, Inc./CN={name}", "-out", f"{name}.crt", "-keyout", f"{name}.key"),
        *(word for extension in extensions for word in ("-addext", extension)),
    ]
    subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=60)


def folder_of(lab):
    return state.load(lab.name).directory / "issued"


def issue_to_the_hosts(lab):
    layout = state.load(lab.name)
    for host in layout.hosts:
        issue(
            *(folder_of(lab), f"{host.name}.example.test", "intermediate"),
            "basicConstraints=critical,CA:FALSE",
            "extendedKeyUsage=serverAuth,clientAuth",
            f"subjectAltName=IP:{layout.address(host)}",
        )


def declare(lab):
    (folder := folder_of(lab)).mkdir()
    for name, issuer in (("root", None), ("intermediate", "root")):
        issue(folder, name, issuer, "keyUsage=critical,keyCertSign,cRLSign")
    issue_to_the_hosts(lab)
    shutil.copy(folder / "root.crt", lab.info["cql"]["ca"])  # for our own clients

    def text_of(name):
        return f"{{{{ lookup('file', '{folder}/' ~ {name}) }}}}"

    own = "inventory_hostname ~ '.example.test"
    declare_ledger(
        lab,
        2,
        messina_ca_certificate=text_of("'root.crt'"),
        messina_ca_key="",
        messina_host_certificate=text_of(f"{own}.crt'") + "\n" + text_of("'intermediate.crt'"),
        messina_host_key=text_of(f"{own}.key'"),
    )


@pytest.fixture(scope="module")
def load():
    with own_lab("certificates", "--scylla-nodes", "2", "--brokers", "2", prepare=declare) as lab:
        lab.messina("wait", "--timeout", "5m")
        yield Load(lab, "bank.ledger")


def assert_all_is_well(load):
    lab = load.lab
    issued = [
        x509.load_pem_x509_certificate(path.read_bytes())
        for path in folder_of(lab).glob("s*.example.test.crt")
    ]
    assert served_certificates(lab) == set(issued)
    load.assert_exact()
    lab.messina("backup", "create")
    lab.messina("doctor")
    with lab.prometheus() as prometheus:

        def lowest():
            answer = prometheus.get("/api/v1/query", params={"query": "min(up)"}).json()
            return [series["value"][1] for series in answer["data"]["result"]]

        assert any(lowest() == ["1"] for _ in attempts(120, 2))


def test_every_service_works_with_them(load):
    with load.running():
        load.lab.messina("wait")
    assert_all_is_well(load)


def test_they_are_renewed_under_writes(load):
    issue_to_the_hosts(load.lab)
    with load.running():
        load.lab.playbook("site.yml")
    assert_all_is_well(load)
