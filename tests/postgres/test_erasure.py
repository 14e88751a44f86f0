"""`messina erase`."""

import json
from dataclasses import replace
from hashlib import sha256

import pytest
from tests.support.promoting import HASH_KEY, table_of
from tests.support.writes import START, TABLE, Write, microseconds

from messina.clients.postgres.connection import connect
from messina.config.fields import Secret
from messina.config.settings import load
from messina.core.errors import MessinaError
from messina.health.doctor import erasure_checks
from messina.model import clock
from messina.model.checkpoint import Checkpoint
from messina.model.dead_letter import SINK_QUEUE, SOURCE_QUEUE, DeadLetter, flatten
from messina.model.erasure import WrongHashKeyError
from messina.pipeline import next_version
from messina.pipeline.compare.mirror import of_replica
from messina.pipeline.dead_letters import quarantine
from messina.pipeline.promote.batch import Promoter
from messina.pipeline.promote.retention import prune_journal
from messina.pipeline.reconcile import repair_log
from messina.pipeline.reconcile.checkpoint import RunCheckpoint
from messina.pipeline.reconcile.foreign import Foreign
from messina.pipeline.reconcile.log import Log
from messina.pipeline.reconcile.row_pairs import RowPair
from messina.pipeline.reconcile.scope import Scope
from messina.pipeline.reconcile.suspects import Suspects
from messina.pipeline.state import offsets
from messina.recovery.erasure import register, run
from messina.recovery.erasure.request import ErasureRequest, gather

PEOPLE = table_of(email="*text", device="+text", name="~text", card="text")
UNSURE_OF_THE_SOURCE = 3  # these tests have none
ADA = {"email": "secret@example.com", "device": "secret-phone"}


def tables_that_hold(pipeline, text):
    """Searches every table of the database, as text and as bytes."""
    tables = """SELECT format('%I.%I', schemaname, tablename) FROM pg_tables
        WHERE schemaname NOT IN ('pg_catalog', 'information_schema') UNION SELECT 'pg_stats'"""
    holds = "SELECT FROM {} AS x WHERE x::text ~ $1"
    pattern = f"{text}|{text.encode().hex()}"
    return {t for (t,) in pipeline.query(tables) if pipeline.query(holds.format(t), pattern)}


@pytest.fixture
def settings(config, tmp_path):
    """With a repository, and with no table in the list any more."""
    given = json.loads(config.read_text())
    backup = {"repository": str(tmp_path / "repository"), "hash_key": HASH_KEY}
    (tmp_path / "repository").mkdir()
    (tmp_path / "second").mkdir()
    stores = {"backup": backup, "backup_copy": {"repository": str(tmp_path / "second")}}
    config.write_text(json.dumps(given | stores | {"tables": []}))
    return load(config)


@pytest.fixture
def erase(settings):
    def run_it(*words, column=None):
        asked = ErasureRequest(gather("ks.t", words, None, column), column, confirm="messina")
        return run.erase(settings, asked, dry_run=False)

    return run_it


def synchronise(settings):
    with register.opened(settings) as registers:
        return registers.synchronise()


def letter(queue, **fields):
    about = {"table_name": "ks.t", "original_topic": "ks.t", "exception_class": "E", "error": "e"}
    return DeadLetter(queue=queue, key='["secret@example.com"]', **about, **fields)


def reconcile(pipeline, key):
    """Leave what a run and a repair would, had the source lacked that row."""
    db, mirror = pipeline.db, of_replica(pipeline.db, PEOPLE.shape(static=False))
    copy = Foreign(db, [mirror], settle=0)
    checkpoint = RunCheckpoint.begin(copy, Scope(), restart=True)
    checkpoint.last_key = str(key)
    checkpoint.save()
    Suspects(db, checkpoint.run_id, mirror.shape).add([key])
    ((row_key, held),) = mirror.fetch(db, [key]).items()
    look, log = RowPair(mirror, key, row_key, held, None, True), Log(copy, mirror)
    log.record(checkpoint.run_id, [(look, [])])
    ((entry,),) = log.open_entries([(b"", b"\xff" * 9)], 9)
    repair_log.record(db, [repair_log.RepairAttempt.called_for(entry, look)])


def test_a_key_leaves_every_table_and_no_redelivery_brings_it_back(pipeline, messina):
    pipeline.reset(PEOPLE)
    pipeline.query("ALTER TABLE ks.t ADD CHECK (card <> 'secret-refused')")
    ranged = pipeline.event(0, "DELETE", "RANGE", **ADA)
    events = [
        ranged | {"row_key_end": ranged["row_key"] + b"\xff"},
        pipeline.event(1, **ADA, card="secret-1"),
        pipeline.event(2, **ADA, card="secret-2") | {"ttl": 99},
        pipeline.event(3, "UPDATE", "STATIC", email=ADA["email"], name="secret-name"),
        pipeline.event(4, **ADA, card="secret-refused"),
    ]
    others = [pipeline.event(1, email="other", device="phone", card="kept")]
    others.append(pipeline.event(1, "UPDATE", "STATIC", email="other", name="kept"))
    pipeline.promote(*events, *others)
    place = {"kafka_topic": "ks.t", "kafka_partition": 0, "kafka_offset": 8}
    pipeline.stage([waiting := pipeline.event(5, **ADA, card="secret-staged") | place])
    lettered = letter(SOURCE_QUEUE, event=flatten(events[1]), correlation_id="1")
    undecodable = letter(SINK_QUEUE, record=b"secret", kafka_offset=1)
    quarantine.add(pipeline.db, [lettered, undecodable])
    pipeline.query("""
        INSERT INTO ks_stage."t$rechecks" VALUES (DEFAULT, 0, 'secret@example.com', 'secret-phone');
        INSERT INTO cdc_metadata.problems VALUES ('ks.t', 'sink', 'Cannot insert secret-1');
        INSERT INTO cdc_metadata.diagnostic_log
        VALUES (DEFAULT, now(), 'ERROR', 'h', 'l', 'ks.t', NULL, 'Cannot insert secret-1')""")
    reconcile(pipeline, [b"secret@example.com", b"secret-phone"])
    pipeline.query("ANALYZE")
    everywhere = tables_that_hold(pipeline, "secret")
    assert len(everywhere) == 20

    key = f"email={ADA['email']}"
    assert messina("erase", "ks.t", key)[0] == 2
    status, planned = messina("erase", "ks.t", key, "--dry-run")
    assert status == UNSURE_OF_THE_SOURCE, planned
    assert tables_that_hold(pipeline, "secret") == everywhere
    status, done = messina("erase", "ks.t", key, "--confirm", "messina")
    assert (status, done["rows"]) == (UNSURE_OF_THE_SOURCE, planned["rows"])
    assert tables_that_hold(pipeline, "secret") == set()

    pipeline.promote()
    assert offsets.read(pipeline.db, TABLE.name).complete == {"0": 8}
    for origin in ("stream", "backfill"):
        pipeline.promote(*events, waiting, origin=origin)
        assert pipeline.last_run()[1]["erased"] == 6
    quarantine.add(pipeline.db, [lettered, replace(undecodable, kafka_offset=2)])
    assert tables_that_hold(pipeline, "secret") == set()
    assert pipeline.query("SELECT card FROM ks_history.t") == [("kept",)]
    pipeline.assert_sound()


def test_one_row_goes_and_later_writes_and_wider_deletes_still_count(pipeline, erase):
    now = clock.now() // 10**6 - START
    pipeline.promote(*(Write(now - 9, "insert", c=c, cells={"a": c}) for c in (1, 2, 3)))
    assert erase("c=1", "p=1").rows["ks_history.t"] == 1
    pipeline.promote(Write(now - 8, "delete range", c=1, before_c=3))
    assert (set(pipeline.replica()), set(pipeline.history())) == ({(1, 3)}, {(1, 2), (1, 3)})
    pipeline.promote(Write(now + 60, "insert", c=1, cells={"b": "again"}))
    assert [row for *_, row in pipeline.history()[1, 1]] == [(None, "again", None)]
    pipeline.assert_sound()


@pytest.mark.parametrize(
    ("kind", "wire", "typed"),
    [
        ("decimal", ["1.0", "1.00"], ["1.0", "1.00"]),
        ("double", [0.0, -0.0], ["0", "-0"]),
        ("time", [1000, 1001], ["00:00:00.000001", "00:00:00.000001001"]),
    ],
)
@pytest.mark.parametrize("which", [0, 1])
def test_a_key_that_postgresql_takes_for_equal_is_spared(pipeline, erase, kind, wire, typed, which):
    pipeline.reset(table_of(id=f"*{kind}", v="int"))
    pipeline.promote(*(pipeline.event(1, id=key, v=n) for n, key in enumerate(wire)))
    erase(f"id={typed[which]}")
    left = "SELECT v FROM ks.t UNION ALL SELECT v FROM ks_history.t"
    assert pipeline.query(left) == [(1 - which,)] * 2


def change_the_key(pipeline):
    pipeline.reset(table_of(email="*text", card="text", pin="text"))
    pipeline.promote(pipeline.event(1, email="secret", card="secret"))
    pipeline.promote(pipeline.event(1, email="other", pin="secret"))
    blocked = replace(pipeline.entry, blocked_slices={"0": Checkpoint(microseconds(5))})
    next_version.begin(pipeline.db, blocked, PEOPLE)


def test_tables_from_before_a_change_of_key_are_erased_or_named(pipeline, erase, settings):
    change_the_key(pipeline)
    assert len(erase("email=secret", "device=x").not_searched[1:]) == 2
    assert erase("email=secret").not_searched[1:] == []
    erase(column="pin")
    assert tables_that_hold(pipeline, "secret") == set()
    change_the_key(pipeline)  # as a restore would leave it
    synchronise(settings)
    assert tables_that_hold(pipeline, "secret") == set()
    assert pipeline.query("SELECT email FROM ks.t_v1") == [("other",)]


def test_a_column_is_purged_with_the_values_of_its_earlier_type(pipeline, erase):
    pipeline.reset(table_of(id="*int", ssn="text", ssn_v9="text"))
    pipeline.promote(pipeline.event(1, id=1, ssn="secret", ssn_v9="kept"))
    blocked = replace(pipeline.entry, blocked_slices={"0": Checkpoint(microseconds(5))})
    next_version.begin(pipeline.db, blocked, table_of(id="*int", ssn="int", ssn_v9="text"))
    pipeline.follow(table_of(id="*int", ssn_v9="text"))
    erase(column="ssn")
    assert tables_that_hold(pipeline, "secret") == set()
    assert pipeline.query("SELECT ssn_v9 FROM ks.t") == [("kept",)]


def test_an_erasure_that_takes_later_writes_with_it_leaves_a_gap(pipeline, erase, settings):
    erase("p=1")
    pipeline.reset()
    later = clock.now() // 10**6 - START + 1
    pipeline.promote(*(Write(at, "insert", c=1, cells={"a": at}) for at in (1, later)))
    synchronise(settings)
    assert len(pipeline.query("SELECT FROM cdc_metadata.gaps")) == 1


def test_a_file_of_keys_gets_a_receipt_and_a_misspelt_key_is_named(
    pipeline, settings, messina, tmp_path, monkeypatch
):
    pipeline.reset(PEOPLE)
    pipeline.promote(*(pipeline.event(1, email=e, device=d, card="c") for e in "ab" for d in "xy"))
    keys = tmp_path / "keys.csv"
    keys.write_text("\ufeffemail,Table,device,other\r\na,ks.t,,\r\nb,ks.t,x,\r\ntypo,ks.t,,\r\n")
    monkeypatch.setenv("MESSINA_OPERATOR", "on-call")
    asked = "erase", "--keys", keys, "--reason", "ticket 7", "--confirm", "messina"
    for erased in (3, 0):  # a rerun finds no rows, and still tells the typo from the others
        status, receipt = messina(*asked)
        assert (status, receipt["not_found"]) == (1, [f"key 3 of {keys}"])
        assert receipt["rows"].get("ks.t", 0) == erased
    assert pipeline.query("SELECT email, device FROM ks_history.t") == [("b", "y")]
    listed = messina("erasures")[1]["erasures"]
    assert [(e["operator"], e["reason"], len(e["keys"])) for e in listed] == [
        ("on-call", "ticket 7", 3)
    ] * 2
    assert listed[1]["id"] == receipt["id"]
    copied = sorted(path.stem for path in (tmp_path / "second").rglob("erasures/ks.t/*"))
    assert copied == [erasure["id"] for erasure in listed]


def test_a_bad_key_late_in_a_request_erases_nothing(pipeline, erase):
    pipeline.promote(Write(1, "insert", c=1, cells={"a": 1}))
    with pytest.raises(MessinaError, match="not a valid int, in key 2"):
        erase("p=1", "p=one")
    assert set(pipeline.replica()) == {(1, 1)}


def test_the_register_cannot_be_guessed_at_without_the_key(pipeline, erase, settings, tmp_path):
    pipeline.promote(event := pipeline.event(1, p=1001, c=1, a=1))
    erase("p=1001")
    partition = event["row_key"][:20]
    guesses = [partition[:8], partition[8:], sha256(partition).digest(), sha256(b"[1001]").digest()]
    pattern = "|".join(guess.hex() for guess in guesses)
    assert tables_that_hold(pipeline, pattern) == set()
    (stored,) = (tmp_path / "repository").rglob("erasures/*/*.json")
    assert not any(guess.hex() in stored.read_text() for guess in guesses)

    pipeline.stage([event])
    for other in (Secret(value="another"), None):
        postgres = settings.postgres.model_copy(update={"hash_key": other})
        with connect(postgres) as db, pytest.raises(WrongHashKeyError):
            Promoter(db, TABLE.name).promote_batch()
    assert pipeline.replica() == {}


@pytest.mark.parametrize("gone_long_ago", [False, True])
def test_a_database_from_before_an_erasure_is_erased_again(
    pipeline, erase, settings, gone_long_ago
):
    def fill():
        pipeline.reset(table_of(email="*text", at="+timestamp", n="+decimal", card="text"))
        keys = [("secret é", 1, "1.0"), ("b", 2, "1E+400"), ("b", 2, "2"), ("c", 1, "1.0")]
        cards = ["secret", "secret", "kept", "kept"]
        for (email, at, n), card in zip(keys, cards, strict=True):
            pipeline.promote(pipeline.event(1, email=email, at=at, n=n, card=card))
            if gone_long_ago:
                pipeline.promote(pipeline.event(2, "DELETE", email=email, at=at, n=n))
        pipeline.promoter.reach(microseconds(9))
        while gone_long_ago and prune_journal(pipeline.db, TABLE.name, microseconds(5)):
            pass
        assert bool(pipeline.query('SELECT FROM ks_stage."t$journal"')) != gone_long_ago

    fill()
    erase("email=secret é", "email=b", "at=1970-01-01T00:00:00.002Z", "n=1E+400")
    fill()
    assert erasure_checks.check(settings)[0].problem == "PostgreSQL lacks 1 erasure(s)"
    assert (synchronise(settings), synchronise(settings)) == (1, 0)
    assert erasure_checks.check(settings)[0].ok
    pipeline.promote(pipeline.event(1, email="secret é", at=1, n="1.0", card="secret"))
    assert tables_that_hold(pipeline, "secret") == set()
    assert pipeline.query("SELECT card FROM ks_history.t WHERE NOT _deleted") == [("kept",)] * 2
    pipeline.assert_sound()


def test_a_purge_takes_the_elements_that_were_added_to_a_collection(pipeline, erase):
    early, late = (Write(second, "update", add=(7654321,)).events()[0] for second in (1, 2))
    pipeline.promote(early)
    quarantine.add(pipeline.db, [replace(letter(SOURCE_QUEUE, event=flatten(early)), key="")])
    pipeline.follow(replace(TABLE, columns=TABLE.columns[:-1]))
    erase(column="s")
    assert tables_that_hold(pipeline, "7654321") == set()
    pipeline.promote(late)
    assert tables_that_hold(pipeline, "7654321") == set()


def test_a_dropped_column_keeps_its_values_until_it_is_purged(pipeline, erase, settings):
    def fill():
        pipeline.reset(table_of(id="*int", ssn="text", name="text"))
        events = [pipeline.event(n, id=1, ssn=f"secret-{n}", name=f"n{n}") for n in (1, 2)]
        pipeline.promote(*events)
        quarantine.add(
            pipeline.db, [replace(letter(SOURCE_QUEUE, event=flatten(events[0])), key="")]
        )
        return events

    events = fill()
    with pytest.raises(MessinaError, match="still has the column ssn"):
        erase(column="ssn")
    pipeline.follow(table_of(id="*int", name="text"))
    assert pipeline.query("SELECT ssn FROM ks.t") == [("secret-2",)]
    pipeline.stage(events)
    assert erase(column="ssn").rows["ks_history.t"] == 2
    for restored in (False, True):
        if restored:
            fill()
            synchronise(settings)
        assert tables_that_hold(pipeline, "secret") == set()
        pipeline.promote(*events, pipeline.event(3, id=2, ssn="secret-late", name="late"))
        assert tables_that_hold(pipeline, "secret") == set()
        names = "SELECT name FROM ks_history.t ORDER BY _valid_from"
        assert pipeline.query(names) == [("n1",), ("n2",), ("late",)]
        pipeline.assert_sound()
