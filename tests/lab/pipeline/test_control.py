"""Column lists, the log's TTL, pausing, and reading a table again."""

import time

import pytest
from tests.support.comparing import findings
from tests.support.consumer import committed_records
from tests.support.replication import add_again, unlogged

from messina.config.settings import load, parse
from messina.core.errors import MessinaError
from messina.provision.tables import replicated

TABLES = {
    "private": "(p int, c int, v text, card text, notes set<text>, pin text STATIC,"
    " PRIMARY KEY (p, c))",
    "listed": "(id int PRIMARY KEY, v text, card text)",
    "held": "(p int, c int, v text, PRIMARY KEY (p, c))",
}
SETTINGS = {
    "private": {"exclude_columns": ["card", "notes", "pin"]},
    "listed": {"columns": ["v"]},
    "held": {"log_ttl": "2h"},
}
SECRET = "'4111-secret'"


def before_replication(cql):
    cql.execute(f"UPDATE private SET card = {SECRET} WHERE p = 0 AND c IN (1, 2)")


def apply_list(lab, *tables, warn=print):
    """Plan a table list as site.yml does, without running the playbook."""
    settings = load(lab.config)
    declared = parse(type(settings), {"tables": tables}, "The list").tables
    planned = settings.model_copy(update={"tables": declared})
    return replicated.ensure(planned, "messina_sink", warn, check=True)


def test_excluded_columns_go_nowhere_yet_keep_their_rows_alive(lab, keyspace, source, replica):
    row = "WHERE p = 1 AND c ="
    for statement in (
        "DELETE card FROM private WHERE p = 0 AND c = 2",
        f"INSERT INTO private (p, c, v, card, pin) VALUES (1, 1, 'x', {SECRET}, {SECRET})",
        f"UPDATE private SET card = {SECRET} {row} 2",
        f"UPDATE private SET v = 'x', notes = notes + {{{SECRET}}} {row} 3",
        f"UPDATE private SET v = null {row} 3",
        f"UPDATE private SET v = 'x', card = {SECRET} {row} 4",
        f"UPDATE private SET v = null, card = null {row} 4",
        f"UPDATE private USING TTL 1 SET card = {SECRET} {row} 5",
        "INSERT INTO private (p, c) VALUES (1, 6) USING TTL 2",
        f"UPDATE private SET card = {SECRET} {row} 6",
        "ALTER TABLE listed ADD later text",
        f"INSERT INTO listed (id, v, card, later) VALUES (1, 'x', {SECRET}, {SECRET})",
    ):
        source.execute(statement)
    time.sleep(3)
    assert keyspace.reconcile("private")[0] == 0
    rows = [(0, 1, None), (1, 1, "x"), (1, 2, None), (1, 3, None), (1, 6, None)]
    assert sorted(map(tuple, source.execute("SELECT p, c, v FROM private"))) == rows
    assert replica("SELECT p, c, v FROM private ORDER BY p, c") == rows
    keyspace.wait("listed")
    assert replica("SELECT * FROM listed") == [(1, "x", None)]
    for table in ("private", "listed"):
        values = [record.value() for record in committed_records(lab, keyspace.topic(table))]
        assert values
        assert not [value for value in values if b"secret" in value or b"card" in value]
    assert not replica(
        "SELECT table_name, column_name FROM information_schema.columns"
        " WHERE table_name ~ '^(private|listed)' AND column_name ~ 'card|notes|pin|later'"
    )
    source.execute("ALTER TABLE private DROP notes")
    keyspace.wait("private")
    assert replica("SELECT p, c, v FROM private ORDER BY p, c") == rows[:3] + rows[4:]
    add_again(source, "private", "notes set<text>")


@pytest.mark.parametrize(
    ("entry", "complaint"),
    [
        ({"exclude_columns": ["crad"]}, "has no column crad. Correct its exclude_columns"),
        ({"columns": ["w"]}, "has no column w. Correct its columns"),
        ({"exclude_columns": ["c"]}, "c is in the primary key"),
    ],
)
def test_a_wrong_column_list_is_refused(lab, keyspace, entry, complaint):
    with pytest.raises(MessinaError, match=complaint):
        apply_list(lab, {"name": keyspace.qualified("private"), **entry})


def test_what_cannot_be_replicated_is_refused_before_any_change(lab, keyspace, source):
    source.execute("CREATE TABLE counted (id int PRIMARY KEY, n counter)")
    source.execute("CREATE TABLE pair (p int, c int, s int STATIC, PRIMARY KEY (p, c))")
    source.execute("CREATE TABLE pair_static (id int PRIMARY KEY)")
    source.execute(
        "CREATE MATERIALIZED VIEW seen AS SELECT * FROM pair_static WHERE id IS NOT NULL"
        " PRIMARY KEY (id)"
    )
    for tables, complaint in {
        ("counted",): "it has a counter",
        ("seen",): "is a materialized view",
        ("pair", "pair_static"): "name that is taken",
    }.items():
        with pytest.raises(MessinaError, match=complaint):
            apply_list(lab, *({"name": keyspace.qualified(table)} for table in tables))


def test_a_pause_holds_across_a_restart_and_shows_the_time_left(lab, keyspace, source, replica):
    keyspace.wait("held")
    status, paused = keyspace.run("pause", "held")
    source.execute("INSERT INTO held (p, c, v) VALUES (2, 0, 'held')")
    lab.exec("warehouse1", "systemctl", "restart", "messina-capture", "messina-promote")
    keyspace.wait("private")
    assert (status, replica("SELECT v FROM held WHERE p = 2")) == (0, [])
    assert (
        7000 < keyspace.status("held")["log_seconds_left"] < paused["tables"][0]["log_seconds_left"]
    )
    assert (
        "left before its log expires"
        in lab.messina("status", keyspace.qualified("held"), check=False).stdout
    )
    status, refusal = keyspace.run("wait", "held")
    assert (status, refusal["error"]) == (3, f"{keyspace.name}.held is paused")

    keyspace.run("resume", "held")
    keyspace.wait("held")
    assert replica("SELECT v, _origin FROM {ks}_history.held WHERE p = 2") == [("held", "stream")]


@pytest.mark.lane("alone")
def test_an_expired_log_is_named_and_made_up_for(lab, keyspace, source, replica):
    """Raising the TTL before resuming, as an operator would, must not hide what has gone."""
    alter = "ALTER TABLE held WITH cdc = {{'enabled': true, 'ttl': {}}}"
    source.execute(alter.format(15))
    keyspace.wait("held")
    keyspace.run("pause", "held")
    source.execute("INSERT INTO held (p, c, v) VALUES (3, 0, 'unread')")
    time.sleep(16)
    assert not list(source.execute("SELECT p FROM held_scylla_cdc_log WHERE p = 3 ALLOW FILTERING"))
    assert keyspace.status("held")["log_seconds_left"] < 0
    source.execute(alter.format(7200))
    keyspace.run("resume", "held")
    keyspace.wait("held")
    assert replica("SELECT v, _origin FROM {ks}_history.held WHERE p = 3") == [("unread", "repair")]
    assert "the CDC log expired" in keyspace.status("held")["resync_reason"]
    journal = lab.exec("warehouse1", "journalctl", "--unit=messina-capture", "--since=-2min").stdout
    assert f"ERROR capture of {keyspace.name}.held: For" in journal


def test_writes_that_the_log_cannot_show_are_found_and_resynced(keyspace, source, replica):
    keyspace.wait("held")
    now = int(time.time() * 10**6)
    source.execute(f"INSERT INTO held (p, c, v) VALUES (7, 1, 'new') USING TIMESTAMP {now}")
    source.execute(f"INSERT INTO held (p, c, v) VALUES (7, 1, 'old') USING TIMESTAMP {now - 100}")
    keyspace.wait("held")
    behind = now - 60 * 10**6
    with unlogged(source, "held"):
        source.execute(f"INSERT INTO held (p, c, v) VALUES (7, 2, 'x') USING TIMESTAMP {behind}")
    status, report = keyspace.reconcile("held")
    assert (status, findings(report)) == (1, [("missing", {"p": "7", "c": "2"}, [])])
    assert keyspace.run("resync", "held")[0] == 0
    assert replica("SELECT c, v FROM held WHERE p = 7 ORDER BY c") == [(1, "new"), (2, "x")]


@pytest.mark.lane("backups")
def test_the_plan_says_which_writes_cdc_will_refuse(lab, keyspace, source):
    source.execute("CREATE TABLE unlisted (id int PRIMARY KEY)")
    told, names = [], map(keyspace.qualified, ("unlisted", "held"))
    apply_list(lab, *({"name": name} for name in names), warn=told.append)
    [notice] = told
    assert f"refuses a write to {keyspace.name}.unlisted that is stamped over 5 s ahead" in notice
