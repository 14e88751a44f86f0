import pytest
from tests.support.ledger import Ledger
from tests.support.manual import follow_runbook
from tests.support.node import Node

# ScyllaDB opens whatever files it finds at its start, so a view can be given an older state's.
TURN_BACK = """set -e; cd /var/lib/scylla/data/$0/by_note-*/snapshots/old/../..
    find . -maxdepth 1 -type f -delete; cp -p snapshots/old/*-big-* ."""


@pytest.fixture
def ledger(lab):
    with lab.cql_cluster() as cluster:
        ledger = Ledger(cluster.connect())
        yield ledger
    with lab.cql_cluster() as cluster:  # the node may have been restarted
        ledger.cql = cluster.connect()
        ledger.drop()


def test_a_view_with_stale_and_missing_rows_is_rebuilt(lab, ledger):
    view = f"{ledger.keyspace}.by_note"
    lab.messina("recover", "view", view)  # returns once it is built
    Node(lab).call("POST", "/storage_service/snapshots", tag="old", kn=ledger.keyspace)
    ledger.delete(3)
    ledger.write(range(38, 44))
    Node(lab).call("POST", "/storage_service/drain")
    with lab.stopped("scylla1", "scylla-server"):
        lab.exec("scylla1", "sh", "-c", TURN_BACK, ledger.keyspace)
    with lab.cql_cluster() as cluster:
        ledger.cql = cluster.connect()
        with pytest.raises(AssertionError):
            ledger.assert_whole()
        checked = lab.messina("recover", "view", view, "--compare-only", check=False)
        assert (checked.returncode, "90 row(s) differ" in checked.stderr) == (1, True), checked
        assert "430 row(s)" in follow_runbook(lab, "A view is wrong", VIEW=view)
        ledger.assert_whole()


def test_a_dropped_view_with_a_filter_comes_from_the_backup(lab, ledger):
    cql, view = ledger.cql, f"{ledger.keyspace}.late"
    cql.execute(
        f"CREATE MATERIALIZED VIEW {view} AS SELECT * FROM {ledger.name}"
        " WHERE account IS NOT NULL AND seq > 7 PRIMARY KEY (seq, account)"
    )
    lab.messina("backup", "create")
    cql.execute(f"DROP MATERIALIZED VIEW {view}")
    assert "Its 80 row(s) match" in lab.messina("recover", "view", view).stdout
    assert ledger.read(view) == {key: row for key, row in ledger.rows.items() if key[1] > 7}
