"""A reconciliation of the replica, as `messina evidence` then shows it."""

import json
from datetime import UTC, datetime

TABLES = {"proved": "(id int PRIMARY KEY, v int)"}


def test_a_reconciliation_is_in_the_evidence_with_its_watermark(lab, keyspace, source, tmp_path):
    began = datetime.now(UTC)
    source.execute("INSERT INTO proved (id, v) VALUES (1, 1)")
    keyspace.wait("proved")
    status, report = keyspace.run("reconcile", "proved")
    assert status == 0
    times = [report[name] for name in ("watermark", "last_watermark", "ended_at")]
    first, last, ended = map(datetime.fromisoformat, times)
    assert began < first <= last < ended

    words = ("evidence", "--since", began.isoformat(), "--html", tmp_path / "page.html", "--json")
    found = json.loads(lab.messina(*words, check=False).stdout)
    (entry,) = [entry for entry in found["timeline"] if entry["id"] == report["id"]]
    assert (entry["result"], entry["details"]["watermark"]) == ("equal", report["watermark"])
    assert keyspace.qualified("proved") not in found["not_reconciled"]
    assert all(found["sources"].values())
