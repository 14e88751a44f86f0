"""Restores to an instant are in tests/lab/pipeline, where the tables are replicated."""

import pytest
from cassandra import ReadFailure
from tests.support.ledger import SPOIL, Ledger
from tests.support.manual import follow_runbook


def test_a_keyspace_with_corrupt_files_is_restored(lab, cql):
    ledger = Ledger(cql)
    try:
        lab.messina("backup", "create")
        lab.exec("scylla1", "sh", "-c", SPOIL, ledger.keyspace)  # and so its local snapshots
        with pytest.raises(ReadFailure):
            list(cql.execute(f"SELECT * FROM {ledger.name} BYPASS CACHE"))
        follow_runbook(lab, "A keyspace is gone", KEYSPACE=ledger.keyspace)
        ledger.assert_whole()
    finally:
        ledger.drop()
