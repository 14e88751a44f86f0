"""A replicated table whose restore was killed after its TRUNCATE."""

import re
import shlex
import signal
import subprocess

import pytest
from tests.support.archive import back_up_under_the_archive, instant

from messina.config.backup import NodeSettings
from messina.core.waiting import attempts

# While it lasts, the whole cluster's `status` fails and the agents take no backup.
pytestmark = [pytest.mark.long, pytest.mark.lane("alone")]

TABLES = {"cut_short": "(id int PRIMARY KEY, v int)"}
ROWS = {key: key * key for key in range(20)}


def write(source, keys):
    for key in keys:
        source.execute(f"INSERT INTO cut_short (id, v) VALUES ({key}, {ROWS[key]})")


def rows_of(source):
    return {row.id: row.v for row in source.execute("SELECT id, v FROM cut_short")}


def options_of(source, keyspace):
    query = (
        "SELECT extensions FROM system_schema.tables WHERE keyspace_name = %s AND table_name = %s"
    )
    return dict(source.execute(query, [keyspace.name, "cut_short"]).one().extensions)


def kill_after_its_truncate(lab, source, keyspace, until):
    name = keyspace.qualified("cut_short")
    command = [
        "messina",
        "restore",
        name,
        f"--until={until}",
        "--confirm",
        lab.info["cluster_name"],
    ]

    def has_begun():
        assert restore.poll() is None
        return b"disabled" in options_of(source, keyspace).get("tombstone_gc", b"")

    with subprocess.Popen(command, env=lab.env) as restore:
        try:
            assert any(has_begun() for _ in attempts(300, 0.01))
            # The table can be empty for only milliseconds, so keep the node from loading it.
            restore.send_signal(signal.SIGSTOP)
            with lab.frozen("scylla1", "messina-agent"):
                restore.send_signal(signal.SIGCONT)
                assert any(not rows_of(source) for _ in attempts(60, 0.02))
                restore.kill()
        finally:
            restore.kill()


def metric_lines(lab, name):
    text = lab.exec("scylla1", "cat", str(NodeSettings().metrics_file)).stdout
    return re.findall(rf'^snapshot_restore_unfinished\{{.*table="{name}".*', text, re.MULTILINE)


def test_it_is_named_left_alone_and_completed(lab, keyspace, source, replica):
    name = keyspace.qualified("cut_short")
    write(source, range(10))
    back_up_under_the_archive(lab, name)
    write(source, range(10, 20))
    before = instant()
    source.execute("DELETE FROM cut_short WHERE id = 3")
    kill_after_its_truncate(lab, source, keyspace, before)
    half_restored = options_of(source, keyspace)

    for _ in attempts(60, 1):  # the lock may outlast its holder by a lease
        if "was interrupted" in (status := lab.messina("status", check=False)).stdout:
            break
    [command] = re.findall(r"complete it with: (messina restore .*)", status.stdout)
    try:
        assert status.returncode == 1
        assert "messina.stack.site" not in status.stdout
        code, narrow = keyspace.run("status", "cut_short")
        assert (code, [found["command"] for found in narrow["unfinished_restores"]]) == (
            1,
            [command],
        )
        code, report = keyspace.run("doctor", "cut_short")
        [fault] = [c for c in report["checks"] if c["subject"] == name and c["problem"]]
        assert (code, fault["name"], fault["ok"], command in fault["fix"]) == (
            1,
            "restore",
            False,
            True,
        )

        # Other hosts take the restore for running until its lease has ended.
        assert any(command in "".join(metric_lines(lab, name)) for _ in attempts(90, 1))
        played = lab.playbook("site.yml", "--tags", "tables")
        said = " ".join(played.output.split())
        assert f"{name} is left as it is" in said
        assert f"messina restore {name}" in said
        assert options_of(source, keyspace) == half_restored
        lab.messina("backup", "create")
    finally:
        lab.run(*shlex.split(command))

    assert rows_of(source) == ROWS
    keyspace.wait("cut_short")
    assert dict(replica("SELECT id, v FROM cut_short")) == ROWS
    assert options_of(source, keyspace)["tombstone_gc"] != half_restored["tombstone_gc"]
    assert keyspace.run("status", "cut_short")[1]["unfinished_restores"] == []
    assert any(not metric_lines(lab, name) for _ in attempts(60, 1))
