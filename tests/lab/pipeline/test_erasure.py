"""Nothing that Messina does brings an erased key back."""

import time

import pytest
from tests.support.archive import back_up_under_the_archive, instant
from tests.support.replication import unlogged

pytestmark = [pytest.mark.long, pytest.mark.lane("backups")]

TABLES = {
    "people": "(id int, seq int, name text, ssn text, desk text STATIC, PRIMARY KEY (id, seq))"
}
ROWS = "SELECT id, seq, name FROM {}"


def add(source, id_, seq, name="secret", using=""):
    source.execute(
        f"INSERT INTO people (id, seq, name, ssn, desk) VALUES ({id_}, {seq}, '{name}', 's', 'd')"
        f" {using}"
    )


def test_an_erasure_outlasts_restores_undo_the_drill_and_a_resync(
    lab, keyspace, source, replica, tmp_path
):
    name, beside = keyspace.qualified("people"), keyspace.qualified("people_again")
    add(source, 1, 1), add(source, 2, 1), add(source, 2, 2, "kept"), add(source, 3, 1, "kept")
    source.execute(f"CREATE TABLE {keyspace.qualified('visits')} (id int PRIMARY KEY, n counter)")
    source.execute("UPDATE visits SET n = n + 1 WHERE id = 1")
    backup = back_up_under_the_archive(lab, name)["id"]
    add(source, 4, 1)  # which only the events have
    keyspace.wait("people")
    before = instant()

    keys = tmp_path / "keys.csv"
    keys.write_text(f"table,id,seq\n{name},1,\n{name},2,1\n{name},4,\n{keyspace.name}.visits,1,\n")
    refused = lab.messina("erase", f"--keys={keys}", "--confirm=lab", check=False)
    assert (refused.returncode, "ScyllaDB still has key 1 of" in refused.stderr) == (1, True)
    assert len(replica(ROWS.format("people"))) == 5
    receipt = lab.messina("erase", f"--keys={keys}", "--source", "--confirm=lab").stdout
    assert "4 key(s) in ScyllaDB" in receipt
    assert list(source.execute("SELECT * FROM visits")) == []
    source.execute("DROP TABLE visits")
    add(source, 1, 2, "new")
    source.execute("DELETE FROM people WHERE id = 3")
    keyspace.wait("people")

    status, undone = keyspace.run(
        "restore", "people", "--key=id=1", "--key=id=3", f"--until={before}", f"--backup={backup}",
        "--confirm=lab",
    )  # fmt: skip
    assert status == 0, undone
    right = [(1, 2, "new"), (2, 2, "kept"), (3, 1, "kept")]
    assert sorted(map(tuple, source.execute(ROWS.format("people")))) == right
    status, drilled = keyspace.run("drill", "people")
    assert (status, drilled["tables"][0]["excused"]) == (0, 0), drilled

    source.execute("ALTER TABLE people DROP ssn")
    assert keyspace.run("erase", "people", "--column=ssn", "--confirm=lab")[0] == 0
    try:
        status, result = keyspace.run("restore", "people", f"--until={before}", f"--into={beside}")
        assert status == 0, result
        restored = source.execute(f"SELECT id, seq, name, ssn FROM {beside}")
        assert sorted(map(tuple, restored)) == [(2, 2, "kept", None), (3, 1, "kept", None)]
        status, receipt = keyspace.run("erase", "people", "id=5", "--confirm=lab")
        assert (status, receipt["not_found"]) == (1, ["key 1"])
        assert f"the table {beside}" in [copy["place"] for copy in receipt["copies"]]
        assert keyspace.run("erase", "people_again", "id=3", "--source", "--confirm=lab")[0] == 0
        again = f"--until={before}", f"--into={beside}", "--confirm=lab", "--accept-inexact"
        assert keyspace.run("restore", "people", *again)[0] == 0
        assert list(map(tuple, source.execute(ROWS.format(beside)))) == [(2, 2, "kept")]
    finally:
        source.execute(f"DROP TABLE IF EXISTS {beside}")

    keyspace.wait("people")
    with unlogged(source, "people"):  # as another tool's restore would bring it back
        source.execute(
            "INSERT INTO people (id, seq, name) VALUES (5, 1, 'secret')"
            f" USING TIMESTAMP {round((time.time() - 60) * 1e6)}"
        )
    assert keyspace.run("resync", "people")[0] == 0
    keyspace.wait("people")
    assert sorted(replica(ROWS.format("people"))) == right
    assert replica("SELECT id FROM {ks}_history.people WHERE name = 'secret' OR ssn = 's'") == []
    assert keyspace.run("erase", "people", "id=5", "--source", "--confirm=lab")[0] == 0
