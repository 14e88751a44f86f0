"""Every topic of the lab is lost, so run it where no other table is replicated."""

import time

import pytest
from confluent_kafka.admin import AdminClient
from tests.support.accounts import replicated
from tests.support.manual import follow_runbook

LOSE_THE_DISK = """set -e; systemctl kill --signal=KILL kafka; systemctl stop kafka
    rm -r /var/lib/kafka/data"""
LOG_TTL = 60


@pytest.fixture(scope="module")
def tables(lab):
    with replicated(lab, {"name": "kept"}, {"name": "brief", "log_ttl": LOG_TTL}) as made:
        yield made


def leave_events_in_kafka(lab, table):
    with lab.rest("connect") as connect:
        connect.put(f"/connectors/messina-sink-{table.name}/stop").raise_for_status()
    table.write()
    assert lab.messina("wait", table.name, "--timeout", "15s", check=False).returncode == 3


def test_a_lost_cluster_with_unread_events_and_a_log_that_expires(lab, tables):
    kept, brief = tables
    leave_events_in_kafka(lab, kept)
    lab.exec("stream1", "sh", "-c", LOSE_THE_DISK)
    kept.write()
    brief.write(into_history=False)
    brief.write()
    time.sleep(LOG_TTL / 2)  # the playbook takes longer than the rest

    output = follow_runbook(lab, "Kafka is lost")

    kept.assert_whole()
    brief.assert_whole()
    assert f"The history of {brief.name} may lack changes" in output
    gaps = "SELECT DISTINCT table_name, closed_at IS NOT NULL FROM cdc_metadata.gaps"
    closed = dict(kept.query(gaps))  # the gaps of other tests' tables outlive them
    assert (closed.get(kept.name), closed.get(brief.name)) == (None, True)
    kept.write()
    plan = lab.messina("restore", kept.name, "--until", "latest", "--dry-run").stdout
    assert "Would restore" in plan


@pytest.mark.long
def test_one_deleted_topic_holds_the_watermark_until_it_is_recovered(lab, tables):
    kept = tables[0]
    leave_events_in_kafka(lab, kept)
    admin = AdminClient(lab.info["kafka"])
    admin.delete_topics([kept.name])[kept.name].result(30)
    lab.playbook("site.yml", "--tags", "tables", check=False)  # makes it anew, as one might
    kept.write()
    waited = lab.messina("wait", kept.name, "--timeout", "15s", check=False)
    assert (waited.returncode, "recovery.stream" in waited.stderr) == (3, True)

    follow_runbook(lab, "Kafka is lost")

    kept.assert_whole()
