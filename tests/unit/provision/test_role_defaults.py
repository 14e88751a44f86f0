"""What the roles would write by default, where a lab in the development profile cannot show it."""

import json
import subprocess
import sys
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from tests.support.lab import REPOSITORY

HBA = f"lookup('template', '{REPOSITORY}/roles/postgres/templates/pg_hba.conf.j2')"
CASES = {
    "flush": ("_kafka_defaults['log.flush.interval.messages']", {"messina_kafka_hosts": [*"abc"]}),
    "outside topic": (
        "_messina_topic_defaults.config",
        {"messina_outside_kafka": {"servers": "k"}},
    ),
    "sink": ("_pipeline_sink_connection['connection.url']", {}),
    "access": (HBA, {"postgres_extra_clients": ["192.0.2.0/24"]}),
    "readers": (
        HBA,
        {"messina_readers": [{"name": "all", "clients": ["192.0.2.7"]}, {"name": "b"}]},
    ),
}


@pytest.fixture(scope="module")
def rendered(tmp_path_factory):
    directory = tmp_path_factory.mktemp("roles")
    files = [
        str(path)
        for role in ("messina", "kafka", "postgres", "pipeline")
        for kind in ("defaults", "vars")
        for path in (REPOSITORY / "roles" / role / kind).rglob("*.yml")
    ]
    tasks = [
        {
            "copy": {"content": f"{{{{ [{shown}] | to_json }}}}", "dest": str(directory / name)},
            "vars": variables,
        }
        for name, (shown, variables) in CASES.items()
    ]
    play = {"hosts": "localhost", "gather_facts": False, "vars_files": files, "tasks": tasks}
    (directory / "play.yml").write_text(json.dumps([play]))
    command = [Path(sys.executable).with_name("ansible-playbook"), directory / "play.yml"]
    done = subprocess.run(command, input="", capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout
    return {name: json.loads((directory / name).read_text())[0] for name in CASES}


def test_kafka_syncs_each_write_also_with_three_brokers_and_on_someone_elses(rendered):
    assert rendered["flush"] == rendered["outside topic"]["flush.messages"] == 1
    assert rendered["outside topic"]["unclean.leader.election.enable"] is False


def test_the_sink_keeps_rows_out_of_its_errors(rendered):
    options = parse_qs(urlsplit(rendered["sink"]).query)
    assert "options" not in options  # PgBouncer would refuse the connection
    assert options["logServerErrorDetail"] == ["false"]


def test_the_superuser_is_rejected_before_any_address_is_let_in(rendered):
    remote = [line for line in rendered["access"].splitlines() if line.startswith("host")]
    assert remote[0] == "host all postgres all reject"
    assert remote[-1] == "hostssl all all 192.0.2.0/24 scram-sha-256"


def test_a_reader_is_let_in_from_its_own_clients_and_then_rejected(rendered):
    remote = [line for line in rendered["readers"].splitlines() if line.startswith("host")]
    assert remote[1:4] == [
        'hostssl messina "all" 192.0.2.7/32 scram-sha-256',
        "host all +messina_readers all reject",
        "hostssl all all 127.0.0.1/32 scram-sha-256",
    ]
