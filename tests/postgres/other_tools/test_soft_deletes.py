"""Copies that keep their deleted rows, and views."""

import pytest
from tests.support.memory_source import outcome

from messina.core.errors import MessinaError
from messina.pipeline.compare import extraction

FOUND = [("extra", "4"), ("mismatch", "6", "v"), ("missing", "2"), ("missing", "5")]


@pytest.fixture
def marked(pair_of):
    """1 is equal. 2 is wrongly marked, and 3 rightly. 4 should be. 5 is absent, and 6 differs."""

    def make(column, deleted="true", live="false"):
        pair = pair_of(f"(id int PRIMARY KEY, v text, {column})", id="*int", v="text")
        pair.put((1, "a"), (2, "b"), (5, "e"), (6, "f"))
        pair.sql(f"""INSERT INTO {{t}} VALUES (1, 'a', {live}), (2, 'old', {deleted}),
            (3, 'c', {deleted}), (4, 'd', {live}), (6, 'x', {live})""")
        return pair

    return make


def assert_repaired(pair, is_deleted):
    done = pair.repair()
    assert (done.errors, outcome(done)) == ([], {"inserted": 2, "updated": 1, "deleted": 1})
    assert pair.rows(f"id, v, coalesce({is_deleted}, false)") == [
        (n, v, v in "cd") for n, v in enumerate("abcdef", 1)
    ]
    assert pair.found() == []


@pytest.mark.parametrize(
    ("column", "deleted", "live", "told", "is_deleted"),
    [
        ("deleted boolean NOT NULL", "true", "false", None, "deleted"),
        ("_fivetran_deleted boolean", "true", "NULL", None, "_fivetran_deleted"),
        ("__deleted text", "'true'", "'false'", None, "__deleted = 'true'"),
        (
            "_ab_cdc_deleted_at varchar",
            "'2026-01-01Z'",
            "NULL",
            None,
            "_ab_cdc_deleted_at::date > 'epoch'",
        ),
        ("deleted_at timestamptz", "now()", "NULL", None, "deleted_at IS NOT NULL"),
        ("is_deleted smallint", "1", "0", None, "is_deleted = 1"),
        ("gone boolean", "true", "false", "gone", "gone"),
        ("active boolean", "false", "true", "active=false,true", "NOT active"),
        ('"A=b" mood', "'sad'", "NULL", '"A=b"=sad,', "\"A=b\" = 'sad'"),
        ("state text", "'{it''s}'", "'ok'", "state={it's},ok", "state <> 'ok'"),
    ],
)
def test_repair_marks_and_unmarks(marked, column, deleted, live, told, is_deleted):
    pair = marked(column, deleted, live)
    assert pair.found(soft_delete=told) == FOUND
    assert pair.found("id=2", "id=3") == [("missing", "2")]  # which remembers what it was told
    assert_repaired(pair, is_deleted)


def test_the_report_says_which_rows_it_left_out(marked):
    report = marked("deleted boolean").reconcile()
    assert (report.soft_delete, report.target_rows) == ("deleted", 3)


def test_an_entry_from_before_the_mark_was_named_deletes_nothing(marked):
    pair = marked("gone boolean")
    assert ("extra", "3") in pair.found()
    pair.repair(soft_delete="gone")
    assert pair.rows("id, gone")[2:4] == [(3, True), (4, True)]


def test_a_column_of_that_name_may_be_no_mark(marked, pair_of):
    pair = marked("deleted boolean")
    assert ("extra", "3") in pair.found(soft_delete="none")
    pair = pair_of("(id int, deleted boolean)", id="*int", deleted="boolean")
    pair.put((1, True))
    pair.sql("INSERT INTO {t} VALUES (1, true)")
    assert pair.found() == pair.found(column_map={"deleted": None}) == []


@pytest.mark.parametrize(
    ("column", "told", "why"),
    [
        ("deleted boolean, deleted_at date", None, "Either deleted or deleted_at"),
        ("deleted boolean", "gone", "has no column gone"),
        ("deleted boolean", "v", "has no column v besides the source's"),
        ("state text", "state", "Write --soft-delete state=DELETED,LIVE"),
        ("state text", "state=D", "Write --soft-delete state=DELETED,LIVE"),
        ("state int", "state=D,L", "does not suit"),
    ],
)
def test_a_mark_in_doubt_is_refused(marked, column, told, why):
    with pytest.raises(MessinaError, match=why):
        marked(column, "NULL", "NULL").reconcile(soft_delete=told)


def test_a_key_with_several_past_lives_gets_a_new_row(pair_of):
    pair = pair_of("(id int, v text, deleted boolean)", id="*int", v="text")
    pair.put((1, "c"))
    pair.sql("INSERT INTO {t} VALUES (1, 'a', true), (1, 'b', true)")
    pair.reconcile()
    assert outcome(pair.repair()) == {"inserted": 1}
    assert pair.rows() == [(1, "a", True), (1, "b", True), (1, "c", False)]


@pytest.mark.parametrize("where", ["", "WHERE NOT gone"])
def test_a_view_that_shows_the_mark(marked, where):
    pair = marked("gone boolean")
    pair.view("SELECT v, id, gone AS deleted FROM {t} " + where)
    assert pair.found() == FOUND
    assert pair.reconcile().obstacles == []
    assert_repaired(pair, "gone")


@pytest.mark.parametrize("query", ["{t} WHERE NOT gone", "(SELECT * FROM {t} WHERE NOT gone) live"])
def test_a_view_that_hides_the_mark_loses_no_row(marked, query):
    pair = marked("gone boolean DEFAULT false")
    pair.view(f"SELECT id, v FROM {query}")
    assert pair.found() == FOUND
    done = pair.repair()
    assert done.obstacles
    assert (done.skipped, done.deleted) == (0, 0)
    assert {(2, True), (3, True), (4, False)} <= set(pair.rows("id, gone"))


def test_a_filtering_view_is_repaired_as_far_as_that_is_safe(marked):
    pair = marked("gone boolean DEFAULT false")
    pair.sql("CREATE VIEW {t}_live AS SELECT * FROM {t} WHERE NOT gone")
    pair.view("SELECT id, v FROM {t}_live")
    pair.reconcile()
    done = pair.repair()
    assert outcome(done) == {"inserted": 1, "updated": 1, "failed": 2}
    assert all(f"--against {pair.target} --soft-delete" in error for error in done.errors)


def test_a_view_with_triggers_of_its_own(marked):
    pair = marked("gone boolean")
    pair.view("SELECT DISTINCT id, v FROM {t} WHERE NOT gone")
    pair.sql("""
        CREATE FUNCTION {t}_write() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            UPDATE {t} SET gone = true WHERE id = OLD.id;
            INSERT INTO {t} SELECT NEW.id, NEW.v, false WHERE TG_OP <> 'DELETE'
            ON CONFLICT (id) DO UPDATE SET v = NEW.v, gone = false;
            RETURN NULL;
        END $$;
        CREATE TRIGGER write INSTEAD OF INSERT OR UPDATE OR DELETE ON {t}_view
        FOR EACH ROW EXECUTE FUNCTION {t}_write()
    """)
    assert pair.found() == FOUND
    assert_repaired(pair, "gone")


def test_a_plain_view_in_several_runs_and_with_a_row_twice(pair_of, monkeypatch):
    monkeypatch.setattr(extraction, "_BATCH_BYTES", 100)
    monkeypatch.setattr(extraction, "_RUN_BYTES", 100)
    pair = pair_of("(key int, v text)", id="*int", v="text")
    pair.view("SELECT key AS id, v, clock_timestamp() AS seen FROM {t}")
    pair.put(*((n, "x" * 500) for n in range(300)))
    pair.sql("""INSERT INTO {t} SELECT generate_series(1, 300), repeat('x', 500)
        UNION ALL VALUES (7, repeat('x', 500)), (8, 'y')""")
    assert pair.found() == [("extra", "300"), ("extra", "7"), ("extra", "8"), ("missing", "0")]
    done = pair.repair()
    assert outcome(done) == {"inserted": 1, "deleted": 2, "failed": 1}
    assert "shows a row twice" in done.errors[0]
    assert pair.found() == [("extra", "7")]


def test_a_view_that_fails_is_not_taken_for_a_missing_row(pair_of):
    pair = pair_of("(id int, v text)", id="*int", v="int")
    pair.put((1, 1))
    pair.sql("INSERT INTO {t} VALUES (1, 'one')")
    pair.view("SELECT id, v::int FROM {t}")
    for keys in ((), ("id=1",)):
        with pytest.raises(MessinaError, match="invalid input syntax"):
            pair.reconcile(*keys)


@pytest.mark.parametrize("through_a_view", [False, True])
def test_the_other_tools_write_during_the_repair_stands(marked, through_a_view):
    pair = marked("deleted boolean")
    if through_a_view:
        pair.view("TABLE {t}")
    pair.reconcile()
    writes = ["UPDATE {t} SET v = 'newer', deleted = false WHERE id IN (2, 6)"]
    pair.on_read = lambda: writes and pair.sql(writes.pop())
    assert outcome(pair.repair()) == {"inserted": 1, "deleted": 1, "skipped": 2}
    assert pair.sql("SELECT v FROM {t} WHERE id IN (2, 6)") == [("newer",)] * 2
