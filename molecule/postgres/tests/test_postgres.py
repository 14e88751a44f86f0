import json
import re

import psycopg
import pytest
from tests.support.lab import hosts_of

testinfra_hosts = hosts_of("postgres")

CONVERGE = "molecule/postgres/converge.yml"


def connect(lab, login, database, password=None):
    return psycopg.connect(
        lab.info["postgres"]["dsn"],
        user=f"messina_{login}",
        password=password or lab.secret(f"messina_postgres_{login}_password"),
        dbname=database,
    )


def test_the_server_runs_as_postgres_and_returns_by_itself(host):
    unit = host.service("postgresql@15-main")
    assert unit.is_running
    assert unit.is_enabled
    assert unit.systemd_properties["Restart"] == "always"
    assert host.process.get(pid=int(unit.systemd_properties["MainPID"])).user == "postgres"


@pytest.mark.parametrize(
    ("login", "database", "may_create"),
    [
        ("pipeline", "messina", True),
        ("sink", "messina", False),
        ("registry", "messina_registry", True),
    ],
)
def test_a_login_reaches_its_database(lab, login, database, may_create):
    with connect(lab, login, database) as connection:
        found = connection.execute(
            "SELECT has_database_privilege(current_database(), 'CREATE'),"
            " current_setting('is_superuser'), length('Σκύλλα')"
        ).fetchone()
    assert found == (may_create, "off", 6)


@pytest.mark.parametrize(
    ("login", "database"), [("sink", "messina_registry"), ("registry", "messina")]
)
def test_a_login_reaches_no_other(lab, login, database):
    with pytest.raises(psycopg.OperationalError, match="permission denied for database"):
        connect(lab, login, database)


def test_the_sink_commits_synchronously_whatever_the_servers_default(lab):
    with connect(lab, "sink", "messina") as connection:
        asked = "SELECT setting, source FROM pg_settings WHERE name = 'synchronous_commit'"
        assert connection.execute(asked).fetchone() == ("on", "user")


def test_a_wrong_password_is_refused(lab):
    with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
        connect(lab, "pipeline", "messina", password="wrong")


def test_access_is_by_single_address_and_password(host):
    rules = host.check_output(
        "runuser -u postgres -- psql -Atc %s",
        "SELECT DISTINCT netmask, auth_method FROM pg_hba_file_rules WHERE address LIKE '%.%'",
    )
    assert rules == "255.255.255.255|scram-sha-256"


def test_a_bad_setting_never_reaches_the_server(lab, host):
    settings = host.file("/etc/postgresql/15/main/conf.d/messina.conf")
    before = settings.content_string

    run = lab.playbook(CONVERGE, variables={"postgres_settings": {"work_mem": "lots"}}, check=False)

    assert run.returncode != 0
    assert 'invalid value for parameter "work_mem"' in run.output
    assert settings.content_string == before


def test_waiting_wal_may_take_a_quarter_of_the_disk(host):
    blocks, block_size = host.check_output("stat -f -c '%b %S' /var/lib/postgresql").split()
    settings = host.file("/etc/pgbackrest.conf").content_string
    (limit,) = re.findall(r"^archive-push-queue-max=(\d+)GB$", settings, re.M)
    assert int(limit) == pytest.approx(int(blocks) * int(block_size) / 2**30 / 4, abs=1)


def test_switching_backups_off_removes_their_schedule(lab, host):
    assert host.file("/etc/cron.d/messina-postgres").exists

    run = lab.playbook(CONVERGE, "--check", variables={"postgres_backup": False})

    assert "changed: [warehouse1] => (item=/etc/cron.d/messina-postgres)" in run.output


@pytest.mark.long
def test_a_later_passphrase_encrypts_only_backups_that_have_yet_to_begin(lab, host, tmp_path):
    folder = host.check_output("runuser -u postgres -- mktemp -d")
    host.check_output(
        f"cd {folder} && touch none && mkdir -m 700 closed && runuser -u postgres -- pgbackrest"
        f" --config={folder}/none --stanza=messina --pg1-path=/var/lib/postgresql/15/main"
        f" --repo1-path={folder}/plain --lock-path={folder}/lock stanza-create"
    )
    prepare = {"import_role": {"name": "messina.stack.postgres", "tasks_from": "prepare"}}
    show = {"debug": {"msg": "cipher {{ _postgres_backup_all_settings['repo1-cipher-type'] }}"}}
    # Twice, as in a recovery.
    play = {"hosts": "postgres", "gather_facts": False, "tasks": [prepare, show] * 2}
    (playbook := tmp_path / "play.yml").write_text(json.dumps([play]))

    def planned(name):
        variables = {
            "postgres_backup_allow_unencrypted": True,
            "postgres_backup_settings": {"repo1-type": "posix", "repo1-path": f"{folder}/{name}"},
        }
        return lab.playbook(playbook, "--check", variables=variables, check=False).output

    try:
        assert re.findall(r"cipher (\S+)", planned("plain")) == ["none"] * 2
        assert re.findall(r"cipher (\S+)", planned("new")) == ["aes-256-cbc"] * 2
        assert "settings were left alone" in " ".join(planned("closed").split())
    finally:
        host.check_output(f"rm -r {folder}")
