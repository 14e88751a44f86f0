import json
import re

import pytest
from tests.support.lab import hosts_of
from tests.support.ledger import Ledger
from tests.support.services import assert_supervised

from messina.core.waiting import attempts

testinfra_hosts = hosts_of("scylla")

CONVERGE = "molecule/backup/converge.yml"
CRON_FILE = "/etc/cron.d/messina-backup"
SCHEDULE = "0 3 30 2 *"  # the lab's, on a day that never comes


def cron_job(host):
    """The schedule, the user and the command."""
    [line] = re.findall(r"^[\d*].*", host.file(CRON_FILE).content_string, re.M)
    *schedule, user, command = line.split(maxsplit=6)
    return " ".join(schedule), user, command


def backups(lab):
    return json.loads(lab.messina("backup", "list", "--json").stdout)["backups"]


def test_cron_and_the_agent_run_and_return_after_a_reboot(host):
    assert host.service("cron").is_running
    assert host.service("cron").is_enabled
    assert_supervised(host, "messina-agent", "messina-agent")
    assert cron_job(host)[:2] == (SCHEDULE, "root")


def test_cron_itself_quietly_makes_a_backup_that_restores(host, lab, cql):
    ledger, before = Ledger(cql), backups(lab)
    try:
        lab.playbook(CONVERGE, variables={"backup_schedule": "* * * * *"})
        try:
            assert any(backups(lab)[:1] != before[:1] for _ in attempts(180, 2))
        finally:
            host.check_output("sed -i %s %s", rf"s/^\(\* \)\+/{SCHEDULE} /", CRON_FILE)
        assert any(host.run("pgrep -f 'backup creat[e]'").rc for _ in attempts(120, 1))
        newest = backups(lab)[0]
        assert newest["status"] == "complete"
        assert all(re.match(r"snapshot_\d{8}", tag) for tag in newest["snapshots"].values())
        journal = host.check_output("journalctl --identifier=CRON --since=-10min")
        assert "backup create --scheduled" in journal
        assert "discarding output" not in journal

        lab.messina("restore", ledger.name, "--into", f"{ledger.keyspace}.copy")
        assert ledger.read(f"{ledger.keyspace}.copy") == ledger.rows
    finally:
        ledger.drop()


def test_a_failing_job_says_why_in_the_journal_too(host):
    done = host.run(cron_job(host)[2].replace("messina.yml", "absent.yml"))
    assert done.rc == 2
    assert "absent.yml" in done.stderr
    assert "absent.yml" in host.check_output("journalctl --sync; journalctl -t messina-backup -n 1")


def test_only_root_can_read_the_key_to_the_bucket(host, lab):
    key, path = lab.info["s3"]["secret_key"], "/etc/messina/secrets/backup_secret_key"
    assert host.file(path).content_string == key
    assert "Permission denied" in host.run("runuser -u scylla cat %s", path).stderr
    for public in (CRON_FILE, "/etc/messina/messina.yml"):
        assert key not in host.file(public).content_string


@pytest.mark.parametrize("schedule", ["0 25 * * *", "0 3 * * *\n* * * * * root true"])
def test_a_schedule_that_cron_would_misread_is_refused(host, lab, schedule):
    refused = lab.playbook(CONVERGE, variables={"backup_schedule": schedule}, check=False)
    assert refused.returncode != 0
    assert "five time fields" in " ".join(refused.output.split())
    assert cron_job(host)[0] == SCHEDULE
