import json
import re
from datetime import datetime

import pytest
from tests.support.accounts import replicated
from tests.support.manual import follow_runbook

from messina.core.waiting import attempts

DATA = "/var/lib/postgresql/15/main"
STATUS = "/var/lib/messina-postgres-backup/status"
ARCHIVE_NO_MORE = """set -e; pgbackrest --stanza=messina check
    psql -c "ALTER SYSTEM SET archive_command = 'false'" -c 'SELECT pg_reload_conf()'"""
LOSE_THE_DISK = f"""set -e; pg_ctlcluster --skip-systemctl-redirect 15 main stop -m immediate
    systemctl stop postgresql@15-main; rm -r {DATA}"""
COPY = "rm -rf /var/tmp/copy; pg_basebackup --checkpoint=fast --pgdata=/var/tmp/copy"
PUT_THE_COPY_BACK = f"""set -e; systemctl stop postgresql@15-main; rm -r {DATA}
    mv /var/tmp/copy {DATA}; systemctl start postgresql@15-main"""


@pytest.fixture(scope="module")
def tables(lab):
    with replicated(lab, {"name": "altered"}, {"name": "plain"}) as made:
        yield made


def as_postgres(lab, script):
    return lab.exec("warehouse1", "runuser", "-u", "postgres", "--", "sh", "-c", script).stdout


def sql(lab, statement):
    return as_postgres(lab, f'psql -Atc "{statement}"').strip()


def now(lab):
    return datetime.fromisoformat(sql(lab, "SELECT now()"))


def commit(lab, statement):
    """Return a time just before it, and one just after."""
    before = now(lab)
    sql(lab, statement)
    return before, now(lab)


def time_reached(output):
    return datetime.fromisoformat(re.search(r"It reached (\S+), the time", output)[1])


def restore(lab, until="latest", **options):
    asked = {"recovery_until": until, "recovery_confirm": lab.info["cluster_name"]}
    return lab.playbook("playbooks/recovery/replica.yml", variables=asked, **options)


def schemas(lab, table):
    with lab.rest("registry") as registry:
        versions = f"/subjects/{table.name}-value/versions"
        return [registry.get(f"{versions}/{n}").json() for n in registry.get(versions).json()]


def go_on_without_a_backup(lab, cql, tables, column):
    """Return the schemas of the table that gains `column`."""
    cql.execute(f"ALTER TABLE {tables[0].name} ADD {column} text")
    for table in tables:
        table.write()
        table.write()
    cql.execute(f"UPDATE {tables[0].name} SET {column} = 'late' WHERE id = 49")
    tables[0].versions[49].append(tables[0].versions[49][-1])
    lab.messina("wait")
    return schemas(lab, tables[0])


def assert_nothing_is_lost(lab, tables, column, known_schemas):
    for table in tables:
        table.assert_whole()
    late = f"SELECT id, {column} FROM {tables[0].name} WHERE {column} IS NOT NULL"
    assert tables[0].query(late) == [(49, "late")]
    assert column in known_schemas[-1]["schema"]
    assert schemas(lab, tables[0]) == known_schemas


def test_a_lost_disk_with_a_column_rows_and_an_erasure_after_the_last_wal(lab, cql, tables):
    cql.execute(f"INSERT INTO {tables[1].name} (id, v) VALUES (999, 0)")
    tables[1].wait()
    began = commit(lab, "SELECT pg_current_xact_id()")[0]
    as_postgres(lab, ARCHIVE_NO_MORE)
    lab.messina(
        "erase", tables[1].name, "id=999", "--source", "--confirm", lab.info["cluster_name"]
    )
    known_schemas = go_on_without_a_backup(lab, cql, tables, "note")
    lost = now(lab)
    lab.exec("warehouse1", "sh", "-c", LOSE_THE_DISK)
    for table in tables:
        table.write()

    output = follow_runbook(lab, "PostgreSQL is lost")

    assert began <= time_reached(output) <= lost
    assert_nothing_is_lost(lab, tables, "note", known_schemas)


@pytest.mark.long
def test_a_server_that_went_back_in_time_is_noticed_without_being_told(lab, cql, tables):
    as_postgres(lab, COPY)
    known_schemas = go_on_without_a_backup(lab, cql, tables, "memo")
    as_postgres(lab, "pgbackrest --stanza=messina check")  # archives WAL that the copy lacks
    lab.exec("warehouse1", "sh", "-c", PUT_THE_COPY_BACK)
    for table in tables:
        table.write()  # their offsets would hide the hole

    lab.messina("wait", "--timeout", "4m")

    assert_nothing_is_lost(lab, tables, "memo", known_schemas)
    assert_the_playbook_gets_its_wal_archived_again(lab, tables)


def assert_the_playbook_gets_its_wal_archived_again(lab, tables):
    def is_all_archived():
        as_postgres(lab, "psql -c 'SELECT txid_current(), pg_switch_wal()'")
        waiting = f"find {DATA}/pg_wal -name '*.ready'"
        return any(not as_postgres(lab, f"cd /; {waiting}") for _ in attempts(15, 1))

    assert not is_all_archived()
    lab.playbook("playbooks/recovery/replica.yml", variables={"recovery_postgres_restored": True})
    assert is_all_archived()
    for table in tables:
        table.assert_whole()


@pytest.mark.long
def test_a_mistake_in_postgresql_is_undone_to_a_time(lab, tables):
    [(before,)] = tables[0].query("SELECT now()")
    tables[1].query(f"DELETE FROM {tables[1].name.replace('.', '_history.')} RETURNING 1")
    as_postgres(lab, "pgbackrest --stanza=messina check")
    tables[1].write()

    restore(lab, before.isoformat())

    for table in tables:
        table.assert_whole()


def backups(lab):
    (stanza,) = json.loads(as_postgres(lab, "pgbackrest --output=json info"))
    return [backup["label"] for backup in stanza["backup"]]


def newest_backup(lab):
    return backups(lab)[-1]


def cron_command(lab, having):
    jobs = lab.exec("warehouse1", "cat", "/etc/cron.d/messina-postgres").stdout
    commands = re.findall(r"^[^#](?:\S* ){5}postgres (.*)", jobs, re.M)
    (command,) = (command for command in commands if having in command)
    return f"(PATH=/usr/bin:/bin; {command})"


def run_the_scheduled_command(lab):
    """Return the exit status that the exporter reads."""
    return int(as_postgres(lab, f"{cron_command(lab, '--type=full')}; cat {STATUS}"))


@pytest.mark.long
def test_one_time_is_tried_after_another(lab, tables):
    sql(lab, "CREATE TABLE tries (n int)")
    first, second, _ = (commit(lab, f"INSERT INTO tries VALUES ({n})") for n in (1, 2, 4))
    kept = backups(lab)

    for (before, after), total in [(first, "1"), (second, "3"), (first, "1")]:
        run = restore(lab, after.isoformat())
        assert sql(lab, "SELECT sum(n) FROM tries") == total
        assert before <= time_reached(run.output) <= after

    as_postgres(lab, "pgbackrest --stanza=messina expire")
    assert set(kept) <= set(backups(lab))
    sql(lab, "DROP TABLE tries")
    for table in tables:
        table.assert_whole()


def drop_a_segment(lab, statement):
    """The one with that statement. As when pgBackRest's queue is full, it counts as archived."""
    as_postgres(lab, "pgbackrest --stanza=messina check")
    sql(lab, "ALTER SYSTEM SET archive_command = 'true'")
    sql(lab, "SELECT pg_reload_conf()")
    sql(lab, statement)
    name = sql(lab, "SELECT pg_walfile_name(pg_switch_wal())")
    is_dropped = f"SELECT last_archived_wal >= '{name}' FROM pg_stat_archiver"
    assert any(sql(lab, is_dropped) == "t" for _ in attempts(30, 0.5))
    sql(lab, "ALTER SYSTEM RESET archive_command")
    sql(lab, "SELECT pg_reload_conf()")
    as_postgres(lab, "pgbackrest --stanza=messina check")


@pytest.fixture
def no_cron(lab):
    """Its job would close a hole at a time of its own."""
    lab.exec("warehouse1", "systemctl", "stop", "cron")
    yield
    lab.exec("warehouse1", "systemctl", "start", "cron")


@pytest.mark.usefixtures("no_cron")
def test_dropped_wal_is_followed_by_one_backup(lab):
    job, before = cron_command(lab, "check-postgres-wal"), backups(lab)
    drop_a_segment(lab, "SELECT pg_current_xact_id()")

    as_postgres(lab, job)
    as_postgres(lab, job)

    assert len(set(backups(lab)) - set(before)) == 1


@pytest.mark.long
@pytest.mark.usefixtures("no_cron")
def test_a_hole_in_the_wal_is_refused_with_a_time_that_works(lab, tables):
    sql(lab, "CREATE TABLE holed AS SELECT 1 n")
    drop_a_segment(lab, "INSERT INTO holed VALUES (2)")

    refused = restore(lab, check=False)

    assert refused.returncode != 0
    assert "The archived WAL has a hole" in refused.output
    assert sql(lab, "SELECT sum(n) FROM holed") == "3"

    restore(lab, re.search(r"-e recovery_until=(\S+) restores", refused.output)[1])

    assert sql(lab, "SELECT sum(n) FROM holed") == "1"
    sql(lab, "DROP TABLE holed")
    for table in tables:
        table.assert_whole()


@pytest.mark.long
def test_the_scheduled_command_takes_a_backup(lab):
    before = newest_backup(lab)
    assert run_the_scheduled_command(lab) == 0
    assert newest_backup(lab) > before


@pytest.mark.long
def test_a_damaged_page_fails_the_backup_and_is_not_restored(lab, tables):
    sound = newest_backup(lab)
    make = "CREATE TABLE rotting WITH (autovacuum_enabled = off) AS SELECT generate_series(1, 9) n"
    as_postgres(lab, f"psql -c '{make}' -c CHECKPOINT")
    file = as_postgres(lab, "psql -Atc \"SELECT pg_relation_filepath('rotting')\"").strip()
    as_postgres(lab, f"printf rot | dd of={DATA}/{file} bs=1 seek=8100 conv=notrunc")

    assert run_the_scheduled_command(lab) == 1

    run = restore(lab)
    assert f"Restored PostgreSQL from {sound}." in run.output
    assert as_postgres(lab, "psql -Atc 'SELECT sum(n) FROM rotting'").strip() == "45"
    assert run_the_scheduled_command(lab) == 0
    as_postgres(lab, "psql -c 'DROP TABLE rotting'")
    for table in tables:
        table.assert_whole()
