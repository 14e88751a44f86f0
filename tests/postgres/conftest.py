"""These tests need only PostgreSQL, so they start a server of their own, on loopback."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from psycopg.conninfo import make_conninfo
from tests.support.promoting import HASH_KEY, Pipeline

from messina.clients.postgres.connection import connect
from messina.config.services import PostgresSettings


@pytest.fixture(scope="session")
def server():
    """The superuser's DSN."""
    installed = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    newest = max(installed, key=lambda path: float(path.parts[-3]), default=shutil.which("initdb"))
    initdb = os.environ.get("MESSINA_TEST_INITDB", newest)
    assert initdb, "PostgreSQL is not installed. `make test-fast` installs it."
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root

    def run(program, *arguments):
        command = [Path(initdb).with_name(program), "--pgdata", data, *arguments]
        subprocess.run(command, user=user, cwd="/", timeout=120, check=True)

    with tempfile.TemporaryDirectory() as directory:
        if user:
            shutil.chown(directory, user)
        data, password, port = f"{directory}/data", secrets.token_hex(), _free_port()
        Path(directory, "password").write_text(password)
        login = ("--username=postgres", "--auth=password", f"--pwfile={directory}/password")
        run("initdb", *login, "--locale=C.UTF-8", "--no-sync")
        options = f"-h 127.0.0.1 -p {port} -c unix_socket_directories= -c fsync=off"
        run("pg_ctl", "start", "--log", f"{directory}/log", "--options", options)
        yield make_conninfo(host="127.0.0.1", port=port, user="postgres", password=password)
        run("pg_ctl", "stop", "--mode=immediate")


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture(scope="module")
def database(server):
    with connect(PostgresSettings(dsn=server)) as admin:
        admin.execute("CREATE DATABASE promote_test")
        yield PostgresSettings(dsn=make_conninfo(server, dbname="promote_test"), hash_key=HASH_KEY)
        admin.execute("DROP DATABASE promote_test WITH (FORCE)")


@pytest.fixture
def pipeline(database):
    with connect(database) as db:
        yield Pipeline(db)


@pytest.fixture
def config(database, tmp_path):
    postgres, path = {"dsn": database.dsn, "hash_key": HASH_KEY}, tmp_path / "messina.yml"
    path.write_text(json.dumps({"postgres": postgres, "tables": [{"name": "ks.t"}]}))
    return path


@pytest.fixture
def messina(config):
    """Runs a command on that database. Gives its status and JSON, or with `text` its output."""

    def run(*words, text=False):
        command = [Path(sys.executable).with_name("messina"), *map(str, words), "--config", config]
        done = subprocess.run(
            command if text else [*command, "--json"],
            input="",
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
        return done.returncode, done.stdout + done.stderr if text else json.loads(done.stdout)

    return run
