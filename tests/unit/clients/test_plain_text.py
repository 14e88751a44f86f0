"""No password goes over plain text unless the user says so."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from tests.support.mock_node import mock_node

from messina.clients.postgres.connection import _may_fall_back_to_plain_text
from messina.clients.scylla.cql import Cql
from messina.config.services import HttpSettings, ScyllaSettings
from messina.config.settings import parse
from messina.core.errors import MessinaError


def test_a_node_without_tls_gets_the_password_only_with_consent():
    with mock_node() as node:
        unsaid = ScyllaSettings(**node.settings.model_dump(exclude={"tls", "password"}))
        with pytest.raises(MessinaError, match="tls: false"):
            Cql(unsaid)
        assert node.logins_before_error == 0
        with Cql(node.settings):
            assert node.logins_before_error < 0


@pytest.mark.parametrize(("flags", "logs_in"), [((), False), (("--no-cql-tls",), True)])
def test_so_it_is_on_the_command_line(flags, logs_in, tmp_path):
    with mock_node() as node:
        (config := tmp_path / "messina.yml").write_text("version: 1\n")
        words = f"--cql 127.0.0.1:{node.settings.port} --cql-user auditor --json".split()
        words += ["--against=public.t", f"--postgres=host={tmp_path}", f"--config={config}"]
        done = subprocess.run(
            [Path(sys.executable).with_name("messina"), "reconcile", "ks.t", *words, *flags],
            env=os.environ | {"MESSINA_CQL_PASSWORD": "sesame"},
            capture_output=True,
            timeout=120,
            check=False,
        )
        assert (node.logins_before_error < 0) is logs_in, done.stdout
        assert ("--no-cql-tls" in json.loads(done.stdout)["hint"]) is not logs_in


def test_without_a_login_there_is_nothing_to_hide():
    assert not ScyllaSettings(hosts=["a"]).uses_tls
    assert HttpSettings(url="http://a")


@pytest.mark.parametrize(
    "given", [{"url": "https://a, HTTP://b", "user": "u"}, {"url": "http://u:sesame@a"}]
)
def test_a_login_at_an_http_url_needs_consent(given):
    with pytest.raises(MessinaError, match="tls: false") as refused:
        parse(HttpSettings, given, "The registry")
    assert "sesame" not in str(refused.value)
    assert parse(HttpSettings, given | {"tls": False}, "The registry")


@pytest.mark.parametrize(
    ("options", "environment", "is_required"),
    [
        ({"host": "db"}, {}, True),
        ({"host": "localhost,db"}, {}, True),
        ({"host": "localhost", "hostaddr": "192.0.2.1"}, {}, True),
        ({}, {"PGHOST": "db"}, True),
        ({"host": "db", "sslmode": "disable"}, {}, False),
        # Ours would outrank these, and they may be stricter.
        ({"host": "db"}, {"PGSSLMODE": "verify-full"}, False),
        ({"host": "db", "service": "ledger"}, {}, False),
        ({"host": "/run/postgresql"}, {}, False),
        ({"host": "127.0.0.1"}, {}, False),
    ],
)
def test_postgresql_on_another_machine_must_have_tls(
    options, environment, is_required, monkeypatch
):
    monkeypatch.setattr(os, "environ", environment)
    assert _may_fall_back_to_plain_text(options) is is_required
