"""Destroy a table in each way, restore it, and compare every row with those the test wrote."""

import json
import os
import shlex
import signal
import subprocess
import time
from contextlib import contextmanager
from datetime import datetime
from hashlib import sha256

import pytest
from tests.support.ledger import Ledger
from tests.support.node import Node
from tests.support.traffic import steady_writes

from messina.backup.repository.manifest import FileList
from messina.backup.repository.repository import Repository
from messina.config.settings import load
from messina.core.waiting import attempts

PLAYBOOK = "playbooks/recovery/table.yml"
STAGED = "/var/lib/scylla/messina-staging/*.object"
FREEZE_THE_AGENT_AT = f"""agent=$(systemctl show --value --property=MainPID messina-agent)
    timeout 100 sh -c 'until set -- {STAGED}; [ $# -ge %d ]; do :; done'
    kill -STOP $agent"""
EXPIRE_EVERY_SNAPSHOT = """
from messina.backup.create.local_snapshots import LocalSnapshots
from messina.config.backup import NodeSettings
from messina.clients.scylla.rest import Rest
LocalSnapshots(node := NodeSettings(), Rest(node.api_url)).expire(0)
"""


def truncate(ledger):
    ledger.cql.execute(f"TRUNCATE {ledger.name}")


def write_badly(ledger):
    ledger.cql.execute(f"DELETE FROM {ledger.name} WHERE account IN (1, 2, 3)")
    ledger.cql.execute(f"UPDATE {ledger.name} SET note = 'bad' WHERE account = 4 AND seq = 4")
    ledger.cql.execute(f"INSERT INTO {ledger.name} (account, seq, note) VALUES (999, 0, 'bad')")


def drop_table(ledger):
    ledger.cql.execute(f"DROP MATERIALIZED VIEW {ledger.keyspace}.by_note")
    ledger.cql.execute(f"DROP TABLE {ledger.name}")


def recreate_empty(ledger):
    drop_table(ledger)
    ledger.create_table()
    ledger.cql.execute(f"ALTER TABLE {ledger.name} WITH tombstone_gc = {{'mode': 'immediate'}}")


def restore_command(lab, ledger):
    return "restore", ledger.name, "--until=backup", "--confirm", lab.info["cluster_name"], "--json"


def test_each_kind_of_damage_is_undone(lab, ledger, back_up):
    back_up()
    ledger.delete(7)  # a tombstone in one SSTable, over rows in another
    ledger.write(range(35, 45))
    backup = back_up()
    assert f"{ledger.keyspace}.by_note" in backup["skipped"]
    assert f"{ledger.keyspace}.Ledger_scylla_cdc_log" in backup["skipped"]
    options, newest = ledger.options(), backup["id"]
    for damage in (write_badly, truncate, drop_table, recreate_empty, Ledger.drop):
        damage(ledger)
        result = json.loads(lab.messina(*restore_command(lab, ledger)).stdout)
        ledger.assert_whole()
        assert ledger.options() == options, damage
        assert (result["backup"], result["warnings"]) == (newest, [])
        assert result["partitions_checked"] > 0
        assert f"{ledger.keyspace}.Ledger_scylla_cdc_log" in result["skipped"]
        newest = result["fresh_backup"]


def test_the_way_back_is_the_command_that_the_restore_prints(lab, ledger, back_up):
    back_up()
    ledger.write([50, 51])
    ledger.delete(7)
    later = ledger.read()
    result = json.loads(lab.messina(*restore_command(lab, ledger)).stdout)
    assert ledger.read() != later
    ledger.cql.execute(f"ALTER TABLE {ledger.name} ADD after_the_restore int")
    lab.run(*shlex.split(result["way_back"].split("`")[1]))
    ledger.assert_whole()
    assert (
        "after_the_restore" not in ledger.cql.execute(f"SELECT * FROM {ledger.name}").column_names
    )


def test_an_overwrite_that_would_lose_an_expired_row_needs_consent(lab, cql, ledger, back_up):
    table = f"{ledger.keyspace}.t"
    cql.execute(f"CREATE TABLE {table} (id int PRIMARY KEY)")
    cql.execute(f"INSERT INTO {table} (id) VALUES (1) USING TTL 15")
    expires = time.time() + 16
    back_up()
    cql.execute(f"INSERT INTO {table} (id) VALUES (1)")
    time.sleep(max(expires - time.time(), 0))
    asked = ("restore", table, "--until=backup", "--confirm", lab.info["cluster_name"])
    refused = lab.messina(*asked, check=False)
    assert (refused.returncode, "The TTL of cells of the backup" in refused.stderr) == (2, True)
    assert list(cql.execute(f"SELECT * FROM {table}")) == [(1,)]
    assert "Not exact" in lab.messina(*asked, "--accept-inexact").stdout
    assert list(cql.execute(f"SELECT * FROM {table}")) == []


def test_a_dropped_column_stays_dropped_in_a_vnode_keyspace(lab, cql, back_up):
    ledger = Ledger(cql, replicas=len(lab.info["cql"]["hosts"]), tablets=False)
    table = f"{ledger.keyspace}.t"
    try:
        cql.execute(f"CREATE TABLE {table} (id int PRIMARY KEY, v text, old text)")
        cql.execute(f"CREATE INDEX t_by_v ON {table} (v)")
        cql.execute(f"INSERT INTO {table} (id, v, old) VALUES (1, 'kept', 'dropped')")
        back_up()
        cql.execute(f"ALTER TABLE {table} DROP old")
        back_up()
        cql.execute(f"DROP TABLE {table}")
        lab.messina("restore", table, "--until=backup", "--confirm", lab.info["cluster_name"])
        assert list(cql.execute(f"SELECT * FROM {table}")) == [(1, "kept")]
        query = "SELECT index_name FROM system_schema.indexes WHERE keyspace_name = %s"
        assert list(cql.execute(query, [ledger.keyspace])) == [("t_by_v",)]
    finally:
        ledger.drop()


@pytest.mark.long
def test_the_playbook_plans_refuses_and_restores(lab, ledger, back_up):
    backup = back_up()
    write_badly(ledger)
    damaged = ledger.read()
    asked = {"recovery_table": ledger.name, "recovery_until": "latest"}
    confirmed = asked | {"recovery_confirm": lab.info["cluster_name"]}

    def run(variables, *args, check=False):
        done = lab.playbook(PLAYBOOK, *args, variables=variables, check=check)
        return done.returncode, " ".join(done.output.split())

    _, plan = run(confirmed, "--check", check=True)
    assert f"{backup['tables'][f'{ledger.keyspace}.Ledger']:,} bytes" in plan
    assert "stops at the backup" in plan
    for variables, why in [
        ({}, "recovery_table=KEYSPACE.TABLE"),
        (confirmed | {"recovery_key": [{"account": 1}]}, "did you mean recovery_keys?"),
        (asked, "replaces every row"),
        (confirmed | {"recovery_until": "2020-03-14T09:00:00Z"}, "is from after that time"),
        (confirmed | {"recovery_keys": []}, "recovery_keys is empty"),
    ]:
        status, output = run(variables)
        assert status != 0
        assert why in output
    assert ledger.read() == damaged

    _, result = run(confirmed, check=True)
    ledger.assert_whole()
    assert f"Point reached: {datetime.fromisoformat(backup['started_at']).isoformat()}" in result
    assert "Emptying" in result or "Downloading" in result, "it showed no progress"
    assert "stops at the backup" in result


def test_an_older_backup_is_restored_beside_the_live_table(lab, ledger, back_up):
    older, then = back_up(), dict(ledger.rows)
    ledger.write(range(20))
    back_up()
    copy = f"{ledger.keyspace}.copy"
    lab.messina("restore", ledger.name, "--into", copy, "--backup", older["id"])
    assert ledger.read(copy) == then
    ledger.assert_whole()


def test_a_user_type_is_drilled_in_its_keyspace_and_restored_into_no_other(
    lab, cql, ledger, back_up
):
    def schema():
        query = "SELECT {0}_name FROM system_schema.{0}s WHERE keyspace_name = %s"
        return [
            list(cql.execute(query.format(kind), [ledger.keyspace])) for kind in ("table", "type")
        ]

    cql.execute(f"CREATE TYPE {ledger.keyspace}.short_lived (a int)")
    back_up()
    cql.execute(f"DROP TYPE {ledger.keyspace}.short_lived")
    before = schema()
    [drilled] = json.loads(lab.messina("drill", ledger.name, "--json").stdout)["tables"]
    assert (drilled["rows_checked"], drilled["wrong"]) == (len(ledger.rows), 0)
    assert schema() == before
    assert Node(lab).shell("find /var/lib/scylla -path '*messina_scratch*/*' -type f").stdout == ""
    refused = lab.messina("restore", ledger.name, "--into", "elsewhere.copy", check=False)
    assert (refused.returncode, "origin has a user-defined type" in refused.stderr) == (2, True)


def snapshot_tags(lab, ledger):
    listed = Node(lab).call("GET", "/storage_service/snapshots")
    return {e["key"] for e in listed if ledger.keyspace in {part["ks"] for part in e["value"]}}


def test_the_snapshots_of_views_and_indexes_expire_with_their_tables(lab, cql, ledger, back_up):
    cql.execute(f'CREATE INDEX "ByAmount" ON {ledger.name} (amount)')
    back_up()
    assert snapshot_tags(lab, ledger)
    lab.exec("scylla1", "/opt/messina/venv/bin/python", "-c", EXPIRE_EVERY_SNAPSHOT)
    assert snapshot_tags(lab, ledger) == set()


def test_the_snapshots_that_a_restore_makes_scylladb_take_expire(lab, ledger, back_up):
    back_up()
    ours = snapshot_tags(lab, ledger)
    truncate(ledger)
    users = snapshot_tags(lab, ledger) - ours
    # ScyllaDB may give the view's snapshot a tag of its own.
    assert {tag.partition("-")[2] for tag in users} in ({"Ledger"}, {"Ledger", "by_note"})
    ledger.write([1])
    lab.messina(*restore_command(lab, ledger))
    assert any(tag.endswith("-Ledger") for tag in snapshot_tags(lab, ledger) - users)
    lab.exec("scylla1", "/opt/messina/venv/bin/python", "-c", EXPIRE_EVERY_SNAPSHOT)
    assert snapshot_tags(lab, ledger) == users


@pytest.mark.needs_standin
def test_a_table_that_scylladb_encrypts_is_backed_up_and_restored(lab, cql, ledger, back_up):
    options = {"key_provider": "LocalFileSystemKeyProviderFactory"}
    cql.execute(f"ALTER TABLE {ledger.name} WITH scylla_encryption_options = {options}")
    assert back_up()["status"] == "complete"
    write_badly(ledger)
    [warning] = json.loads(lab.messina(*restore_command(lab, ledger)).stdout)["warnings"]
    assert "No backup has its keys" in warning
    ledger.assert_whole()


def stored_files(lab, s3, backup, table):
    """The first node's, as {name: (key, the object's bytes, the file's SHA-256)}."""
    repository = Repository.open(load(lab.config))
    root, objects = repository.url.split("/", 3)[3].rstrip("/"), repository.objects

    def stored(blob):
        key = f"{root}/{objects.key(blob)}"
        body = s3.get_object(Bucket=lab.info["s3"]["bucket"], Key=key)["Body"].read()
        return key, body, sha256(objects.read_bytes(blob)).hexdigest()

    share, *_ = repository.manifest(backup["id"]).shares.values()
    files = objects.read_document(FileList, share.files).tables[table]
    return {name: stored(pieces[0]) for name, pieces in files.items()}


@contextmanager
def spoiled(lab, s3, objects):
    bucket = lab.info["s3"]["bucket"]
    try:
        for key, good in objects:
            s3.put_object(Bucket=bucket, Key=key, Body=bytes([good[0] ^ 1]) + good[1:])
        yield
    finally:
        for key, good in objects:
            s3.put_object(Bucket=bucket, Key=key, Body=good)


def test_a_corrupt_object_stops_the_restore_before_it_touches_data(lab, ledger, back_up, s3):
    files = stored_files(lab, s3, back_up(), f"{ledger.keyspace}.Ledger")
    key, good, _ = next(stored for name, stored in files.items() if name.endswith("Data.db"))
    lab.messina("backup", "verify", "--deep")
    ledger.write([50])
    options = ledger.options()
    with spoiled(lab, s3, [(key, good)]):
        for command in (("backup", "verify", "--deep"), restore_command(lab, ledger)):
            refused = lab.messina(*command, check=False)
            assert refused.returncode == 1
            assert key[key.index("objects/") :] in refused.stdout
    lab.messina("backup", "verify", "--deep")
    ledger.assert_whole()
    assert ledger.options() == options


@pytest.mark.long
def test_a_restore_killed_in_its_download_fetches_only_the_rest(lab, cql, ledger, back_up, s3):
    node = Node(lab)
    compaction = {"class": "SizeTieredCompactionStrategy", "enabled": "false"}
    cql.execute(f"ALTER TABLE {ledger.name} WITH compaction = {compaction}")
    for account in range(100, 120):
        ledger.write([account])
        node.call("POST", f"/storage_service/keyspace_flush/{ledger.keyspace}", cf="Ledger")
    files = stored_files(lab, s3, back_up(), f"{ledger.keyspace}.Ledger")
    assert sum(name.endswith("Data.db") for name in files) >= 20
    objects = {digest: (key, content) for key, content, digest in files.values()}
    write_badly(ledger)
    before = ledger.read()

    node.shell(f"rm -f {STAGED}")
    with subprocess.Popen(["messina", *restore_command(lab, ledger)], env=lab.env) as first:
        try:
            node.shell(FREEZE_THE_AGENT_AT % (len(objects) // 4), timeout=120)
            staged = set(node.shell(f"sha256sum {STAGED}").stdout.split()) & set(objects)
        finally:
            first.kill()
            node.shell("systemctl kill --signal=KILL messina-agent")
    assert 0 < len(staged) < len(objects)
    assert ledger.read() == before

    with spoiled(lab, s3, [objects[digest] for digest in staged if objects[digest][1]]):
        lab.messina(*restore_command(lab, ledger))
    ledger.assert_whole()


def test_a_killed_restore_is_completed_by_a_rerun(lab, ledger, back_up):
    back_up()
    ledger.create_view("newer")  # only the restore's own record can bring this one back
    options = ledger.options()
    with subprocess.Popen(["messina", *restore_command(lab, ledger)], env=lab.env) as first:
        assert any(not ledger.views() for _ in attempts(120, 0.02))
        # The table can be empty for only milliseconds, so keep the node from loading it.
        first.send_signal(signal.SIGSTOP)
        with lab.frozen("scylla1", "messina-agent"):
            first.send_signal(signal.SIGCONT)
            emptied = any(not ledger.read() for _ in attempts(120, 0.02))
            first.kill()
    assert emptied
    assert ledger.views() == set()
    assert ledger.options() != options

    lab.messina(*restore_command(lab, ledger))
    ledger.assert_whole(views=("by_note", "newer"))
    assert ledger.options() == options


def test_a_dropped_keyspace_comes_back_whole_and_a_second_caller_joins(lab, cql, ledger, back_up):
    cql.execute(f"CREATE TABLE {ledger.keyspace}.t (id int PRIMARY KEY, v frozen<origin>)")
    cql.execute(f"CREATE TABLE {ledger.keyspace}.unused (id int PRIMARY KEY)")
    cql.execute(f"INSERT INTO {ledger.keyspace}.t (id, v) VALUES (1, {{desk: 'a', floor: 2}})")
    back_up()
    ledger.drop()
    command = [*restore_command(lab, ledger)]
    command[1] = f"{ledger.keyspace}.*"
    with subprocess.Popen(["messina", *command], env=lab.env, stderr=subprocess.PIPE) as first:
        first.stderr.readline()
        with lab.frozen("scylla1", "messina-agent"):
            second = subprocess.Popen(
                ["messina", *command], env=lab.env, stdout=subprocess.PIPE, stderr=subprocess.PIPE
            )
            assert b"Following the restore" in second.stderr.readline()
        joined = json.loads(second.communicate(timeout=300)[0])
        first.communicate(timeout=300)
    assert (first.returncode, second.returncode) == (0, 0)
    assert f"Restored {ledger.keyspace}.unused" in " ".join(joined["summary"])
    ledger.assert_whole()
    assert list(cql.execute(f"SELECT * FROM {ledger.keyspace}.t")) == [(1, ("a", 2))]
    runs = json.loads(lab.messina("backup", "log", "--json").stdout)["runs"]
    mine = [(run["who"], run["result"]) for run in runs if ledger.keyspace in run["what"]]
    assert mine == [(os.environ.get("SUDO_USER", "root"), "done")]


def test_each_table_of_a_keyspace_gets_its_own_safety_snapshot(lab, cql, ledger, back_up):
    cql.execute(f"CREATE TABLE {ledger.keyspace}.t (id int PRIMARY KEY)")
    cql.execute(f"INSERT INTO {ledger.keyspace}.t (id) VALUES (1)")
    back_up()
    _, _, *options = restore_command(lab, ledger)
    restored = json.loads(lab.messina("restore", f"{ledger.keyspace}.*", *options).stdout)["tables"]
    listed = Node(lab).call("GET", "/storage_service/snapshots")
    held = {(entry["key"], part["cf"]) for entry in listed for part in entry["value"]}
    tags = (next(iter(table["safety_snapshots"].values())) for table in restored)
    assert set(zip(tags, ("Ledger", "t"), strict=True)) <= held


def test_a_running_writer_stops_the_restore(lab, cql, ledger, back_up):
    table = f"{ledger.keyspace}.t"
    cql.execute(f"CREATE TABLE {table} (id int PRIMARY KEY, v int)")
    with steady_writes(cql, table) as written:
        back_up()
        confirm = f"--confirm={lab.info['cluster_name']}"
        refused = lab.messina("restore", table, "--until=backup", confirm, check=False)
    assert (refused.returncode, "still writing" in refused.stderr) == (2, True)
    assert dict(map(tuple, cql.execute(f"SELECT id, v FROM {table}"))) == dict(written)
