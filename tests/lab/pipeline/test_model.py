"""Random workloads over random schemas leave the replica equal to a plain SELECT.

MESSINA_MODEL_SEED, MESSINA_MODEL_TABLES and MESSINA_MODEL_OPERATIONS choose another run.
"""

import os
import time
from collections import Counter

import pytest
from cassandra import WriteTimeout
from cassandra.concurrent import execute_concurrent
from tests.support.archive import back_up_under_the_archive
from tests.support.random_tables import RandomTable

SEED = int(os.environ.get("MESSINA_MODEL_SEED", "1"))
COUNT = int(os.environ.get("MESSINA_MODEL_TABLES", "5"))
EACH = int(os.environ.get("MESSINA_MODEL_OPERATIONS", "10000")) // COUNT
SHORT_TTLS = (1, 2, 5)

MODELS = {
    f"{'tablets.' * (n % 2)}model_{n}": RandomTable(f"{SEED}/{n}", EACH) for n in range(COUNT)
}
TABLES = {name: model.definition for name, model in MODELS.items()}
SETTINGS = {name: {"slices": 1 + n % 3 // 2, "images": n % 4 == 3} for n, name in enumerate(MODELS)}
SETTINGS["model_2"]["exclude_columns"] = MODELS["model_2"].excluded = ["v0"]
TYPES = {
    f"{'tablets.' if '.' in name else ''}{user_type}": fields
    for name, model in MODELS.items()
    for user_type, fields in model.user_types.items()
}


def write(cql, count, ttls):
    names = {f"{cql.keyspace}{'_' if '.' in n else '.'}{n}": model for n, model in MODELS.items()}
    statements = (
        (model.statement(name, ttls), None) for _ in range(count) for name, model in names.items()
    )
    results = execute_concurrent(cql, statements, 16, False, results_generator=True)
    failures = [result for succeeded, result in results if not succeeded]
    # A conditional write can lose to another one.
    assert not [f for f in failures if not (isinstance(f, WriteTimeout) and "CAS" in str(f))]


def before_replication(cql):
    # SELECT hides some TTLs, so a backfill cannot learn them: docs/replication.md says which.
    write(cql, EACH // 10, ttls=())


@pytest.mark.timeout(1800 + COUNT * EACH // 200)
def test_the_replica_converges_with_no_reconciliation(lab, keyspace, source, replica):
    write(source, EACH // 2, (*SHORT_TTLS, 86400))
    # One table also has a backfill running under its writes. The others have only the log.
    lab.messina("resync", keyspace.qualified("model_0"), "--timeout", "0s", check=False)
    write(source, EACH - EACH // 2, (*SHORT_TTLS, 86400))
    time.sleep(max(SHORT_TTLS) + 2)
    for table, model in MODELS.items():
        keyspace.wait(table, "25m")
        name = keyspace.qualified(table)
        for static in (False, True)[: 1 + bool(model.static)]:
            expected = Counter(map(tuple, model.in_source(source, name, static)))
            assert expected
            current = "_valid_to IS NULL AND NOT _deleted"
            for rows in (
                model.in_replica(replica, name, static),
                model.in_replica(replica, name.replace(".", "_history."), static, current),
            ):
                found = Counter(map(tuple, rows))
                differences = list(expected - found)[:5], list(found - expected)[:5]
                assert differences == ([], []), f"{name} {model.definition}"


@pytest.mark.long
def test_a_backup_and_its_events_make_the_same_tables(lab, keyspace, source):
    write(source, EACH // 4, (*SHORT_TTLS, 86400))  # rows of every kind, under the events
    backup = back_up_under_the_archive(lab, *map(keyspace.qualified, MODELS))["id"]
    write(source, EACH // 4, (*SHORT_TTLS, 86400))
    time.sleep(max(SHORT_TTLS) + 2)
    for table, model in MODELS.items():
        name = keyspace.qualified(table)
        if model.excluded:
            status, drill = keyspace.run("drill", table)
            assert (status != 2, drill["tables"][0]["wrong"]) == (True, 0), drill
            continue
        asked = ("--until=latest", f"--backup={backup}", f"--into={name}_copy")
        status, result = keyspace.run("restore", table, *asked)
        assert (status, result.get("warnings")) == (0, []), result
        assert result["events"] > EACH // 8
        for static in (False, True)[: 1 + bool(model.static)]:
            expected, found = (model.in_source(source, n, static) for n in (name, f"{name}_copy"))
            assert found == expected, model.definition
