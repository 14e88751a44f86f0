"""From a real fault to the pager, and back."""

import json
import re

import pytest
from tests.support.lab import REPOSITORY

from messina.core.waiting import attempts

HOST, PAGES = "warehouse1", "/run/pages"
RECEIVER = f"""
from http.server import BaseHTTPRequestHandler, HTTPServer
class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        with open("{PAGES}", "ab") as pages:
            pages.write(self.rfile.read(int(self.headers["Content-Length"])).strip() + b"\\n")
        self.send_response(202)
        self.end_headers()
HTTPServer(("127.0.0.1", 9199), Handler).serve_forever()
"""
NO_ROOM = """sed '/^node:/a \\  min_free_space: 9PiB' /etc/messina/messina.yml >/run/full.yml
    systemctl stop messina-agent; messina backup create --config /run/full.yml; status=$?
    systemctl start messina-agent; exit $status"""


@pytest.fixture
def pages(lab):
    """Gives, by alert, the last event that PagerDuty's stand-in has had."""

    def latest():
        events = map(json.loads, lab.exec(HOST, "cat", PAGES).stdout.splitlines())
        return {re.search(r"Messina[A-Z]\w+", json.dumps(event))[0]: event for event in events}

    lab.exec(HOST, "truncate", "--size=0", PAGES)
    lab.exec(HOST, "systemd-run", "--collect", "--unit=pager", "python3", "-c", RECEIVER)
    yield latest
    lab.exec(HOST, "systemctl", "stop", "pager")


def eventually(look, wanted, seconds=180):
    for _ in attempts(seconds, 2):
        if (found := look()) == wanted:
            return
    assert found == wanted


def test_a_healthy_lab_fires_none_and_has_every_target(keyspace, query):
    def state():
        return {
            "tables": len(query("messina_replication_lag_seconds < 30")),
            "up": {found["metric"]["job"] for found in query("min by (job) (up) == 1")},
            "alerts": query("ALERTS"),  # also those that are only pending
        }

    relayed = ("node", "scylla", "kafka", "connect", "registry", "postgres")
    jobs = {"messina", "alertmanager", *(f"messina-{name}" for name in relayed)}
    eventually(state, {"tables": 2, "up": jobs, "alerts": []})
    for own in (
        "kafka_server_replicamanager_leadercount",
        "kafka_connect_worker_task_count",
        "pg_up",
    ):
        eventually(lambda own=own: bool(query(f"{own} > 0")), True)


def test_five_faults_page_and_clear(lab, keyspace, cql, postgres, pages, doctor):
    def actions():
        return {alert: event["event_action"] for alert, event in pages().items() if alert in wanted}

    causes = ("DeadLetters", "UnresolvedDifferences", "TaskFailed", "ServiceDown", "BackupFailed")
    wanted = [f"Messina{cause}" for cause in causes]
    ledger, other = keyspace.qualified("ledger"), keyspace.qualified("other")
    postgres.execute(f"UPDATE {ledger} SET v = 7 WHERE id = 1")
    assert keyspace.reconcile("ledger")[0] == 1
    postgres.execute(f"ALTER TABLE {ledger} ADD CONSTRAINT solvent CHECK (v >= 0)")
    cql.execute(f"INSERT INTO {ledger} (id, v) VALUES (100, -1)")
    assert "snapshot needs" in lab.exec("scylla1", "sh", "-c", NO_ROOM, check=False).stderr
    with lab.rest("connect") as connect, lab.stopped(HOST, "messina-archive"):
        connect.put(f"/connectors/messina-sink-{other}/pause")
        eventually(actions, dict.fromkeys(wanted, "trigger"))
        page, problems = pages()["MessinaDeadLetters"], doctor().problems
        connect.put(f"/connectors/messina-sink-{other}/resume")

    assert (page["routing_key"], page["payload"]["severity"]) == ("lab", "critical")
    assert page["payload"]["summary"] == f"1 event(s) of {ledger} wait in quarantine"
    assert page["links"][0]["href"].endswith("/alerts.html#messinadeadletters")
    assert problems[ledger, "dead letters"] == "1 in quarantine"
    assert problems[ledger, "differences"] == "1 mismatch"
    assert "is PAUSED" in problems[other, "connector"]
    assert problems[HOST, "services"] == "Not running: messina-archive"
    assert "snapshot needs" in problems["Backups", "last run"]

    (letter,) = keyspace.dead_letters("ledger")
    match = f"MESSINA_CORRELATION_ID={letter['correlation_id']}"
    entry = json.loads(lab.exec(HOST, "journalctl", "--output=json", match).stdout)
    assert (entry["MESSINA_TABLE"], entry["PRIORITY"]) == (ledger, "3")
    assert (entry["_SYSTEMD_UNIT"], int(entry["MESSINA_BATCH_ID"]) > 0) == (
        "messina-promote.service",
        True,
    )

    postgres.execute(f"ALTER TABLE {ledger} DROP CONSTRAINT solvent")
    lab.messina("dlq", "replay", ledger)
    lab.messina("repair", ledger)
    lab.messina("backup", "create")
    eventually(actions, dict.fromkeys(wanted, "resolve"))
    stopped = {(table, "listed") for table in ("trading.balance_ledger", "aviation.flights")}
    assert doctor().problems.keys() <= stopped  # the demo's, if it has run in this lab


def test_every_query_of_the_dashboard_has_data(lab, keyspace, postgres, query):
    postgres.execute(f"UPDATE {keyspace.qualified('ledger')} SET v = 8 WHERE id = 2")
    assert keyspace.reconcile("ledger")[0] == 1
    lab.messina("repair", keyspace.qualified("ledger"))
    dashboard = json.loads((REPOSITORY / "roles/monitoring/files/dashboard.json").read_text())
    queries = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
    assert len(queries) > 10
    eventually(lambda: [q for q in queries if not query(q.replace("$cluster", "lab"))], [], 60)
    assert {found["metric"]["cluster"] for found in query("messina_build_info")} == {"lab"}
    (promoted,) = query(f'messina_promoted_events_total{{table="{keyspace.name}.ledger"}}')
    assert int(promoted["value"][1]) > 0
