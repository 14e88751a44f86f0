"""Which statements run, as files are moved, edited and listed."""

import uuid
from dataclasses import replace
from datetime import datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from messina.core.errors import MessinaError
from messina.provision.scylla import cql_plan
from messina.provision.scylla.cql_ledger import Entry
from messina.provision.scylla.cql_script import split_script

THEN = datetime.fromisoformat("2026-01-01T00:00:00+00:00")
DROP = "DROP TABLE IF EXISTS ks.d"
FIRST, SECOND = (f"CREATE TABLE IF NOT EXISTS ks.d ({k} int PRIMARY KEY)" for k in "ab")
ONE, TWO = {"1.0/update.cql": [DROP, FIRST]}, {"2.0/update.cql": [DROP, SECOND]}
ADD = "UPDATE ks.d SET n = n + 1 WHERE a = 1"


class Record:
    def __init__(self, released=None):
        """`released` is what the first release applied."""
        self.entries = [
            Entry(uuid.uuid4(), f"first:{s.first_digests[0]}", origin, (origin,), THEN)
            for path, texts in (released or {}).items()
            for origin in ["*/" + path.rpartition("/")[2]]
            for s in split_script(path, ";".join(texts))
        ]

    def run(self, files, key="key"):
        listed = files.items() if isinstance(files, dict) else files
        scripts = cql_plan.read((path, ";\n".join(texts)) for path, texts in listed)
        plan = cql_plan.Plan(scripts, self.entries, key)
        plan.refuse_repeats()
        ran = [replace(plan.entry_for(*pending), applied_at=THEN) for pending in plan.pending]
        self.entries = [*{entry.id: entry for entry in plan.entries + ran}.values()]
        return [statement.text for statement, _ in plan.pending]


@pytest.fixture(params=["this release", "the first release"])
def after(request):
    def after(files):
        if request.param == "the first release":
            return Record(files)
        (record := Record()).run(files)
        return record

    return after


def test_two_files_of_one_name_each_run_once(after):
    record = after(ONE)
    assert record.run(ONE | TWO) == [DROP, SECOND]
    for files in (TWO, ONE, TWO | ONE, ONE | TWO):
        assert record.run(files) == []


def test_a_new_file_that_could_be_an_old_one_edited_is_refused_until_both_are_listed():
    (record := Record()).run(ONE)
    with pytest.raises(MessinaError, match=r"2.0/update.cql, line 1: DROP .* from 1.0/update.cql"):
        record.run(TWO)
    assert record.run(ONE | TWO) == [DROP, SECOND]


def test_a_drop_never_runs_without_the_create_after_it():
    """The first release skipped the second file's DROP, and would have run it now."""
    record = Record({"update.cql": [DROP, FIRST, SECOND]})
    with pytest.raises(MessinaError, match="is new, but comes before"):
        record.run(ONE | TWO)


@pytest.mark.parametrize(
    ("new", "made"),
    [
        (DROP, FIRST),
        ("DROP KEYSPACE ks", FIRST),
        ("ALTER TABLE ks.d DROP c", "ALTER TABLE ks.d ADD c int"),
    ],
)
def test_a_drop_that_is_put_above_what_has_run_is_refused(after, new, made):
    with pytest.raises(MessinaError, match="is new, but comes before"):
        after({"a.cql": [made]}).run({"a.cql": [new, made]})
    assert after({"a.cql": [made]}).run({"a.cql": [made, new]}) == [new]


@pytest.mark.parametrize("spelling", ['drop table "ks".d', "USE ks; DROP COLUMNFAMILY d"])
def test_a_drop_is_the_same_however_it_is_spelt(after, spelling):
    record = after(ONE)
    record.run(ONE)
    assert record.run({"1.0/update.cql": [spelling]}) == []


@pytest.mark.parametrize(
    "files",
    [
        {"renamed.cql": [DROP, FIRST, ADD]},
        {"a.cql": [DROP], "b.cql": [FIRST, ADD]},
        {"old.cql": [DROP], "b.cql": [FIRST, ADD]},
        [("x/old.cql", [DROP, FIRST, ADD]), ("x/./old.cql", [DROP, FIRST, ADD])],
    ],
    ids=["renamed", "split", "parted", "listed twice"],
)
def test_nothing_runs_again(after, files):
    assert after({"old.cql": [DROP, FIRST, ADD]}).run(files) == []


def test_files_may_trade_names(after):
    record = after({"1.cql": [DROP, FIRST], "2.cql": [DROP, SECOND]})
    files = {"1.cql": [ADD], "2.cql": [DROP, FIRST], "3.cql": [DROP, SECOND]}
    assert (record.run(files), record.run(files)) == ([ADD], [])


def test_two_files_of_the_same_words_run_once_between_them():
    record, twin = Record(), {"2.0/update.cql": [DROP, FIRST]}
    assert [record.run(files) for files in (ONE, twin, ONE | twin)] == [[DROP, FIRST], [], []]
    assert record.run(ONE | {"2.0/update.cql": [DROP, FIRST, ADD]}) == [ADD]


@pytest.mark.parametrize(
    ("was", "now"),
    [
        ([ADD, FIRST], ["USE other", ADD, FIRST]),
        (["USE ks", ADD.replace("ks.", "")], [ADD]),
        (["TRUNCATE ks.d"], ["TRUNCATE TABLE ks.d"]),
        (["USE ks", "DROP TABLE d"], [DROP]),
    ],
)
def test_another_spelling_is_no_new_statement(after, was, now):
    assert after({"a.cql": was}).run({"a.cql": now}) == []


def test_another_keyspace_is(after):
    write = ADD.replace("ks.", "")
    texts = ["USE ks", write, "CREATE INDEX ON d (n)", "USE other", write, "CREATE INDEX ON d (n)"]
    assert after({"a.cql": texts[:3]}).run({"a.cql": texts[3:]}) == texts[4:]


@pytest.mark.parametrize("name", ["all.cql", "other.cql"])
def test_a_file_that_has_taken_in_another_is_refused_while_both_are_listed(after, name):
    files = ONE | {"other.cql": [ADD]}
    opening = files.get(name, ["CREATE KEYSPACE IF NOT EXISTS ks WITH replication = {}"])
    with pytest.raises(MessinaError, match="may be a copy"):
        after(files).run(files | {name: [*opening, DROP, FIRST]})


def test_what_a_restored_record_lacks_does_not_run_unasked(after):
    record, restored_at = after({"a.cql": [FIRST]}), THEN + timedelta(days=1)

    def notice(texts):
        plan = cql_plan.Plan(cql_plan.read([("a.cql", ";\n".join(texts))]), record.entries)
        record.entries = [*plan.entries, *plan.after_restore(restored_at)]

    notice([FIRST, DROP, SECOND])
    with pytest.raises(MessinaError, match=r"may have run already.*a\.cql, line 2\.") as refusal:
        record.run({"a.cql": [FIRST, DROP, SECOND]})
    record.entries = [e for e in record.entries if str(e.id) not in refusal.value.hint]
    notice([FIRST, DROP, SECOND, ADD])
    assert record.run({"a.cql": [FIRST, DROP, SECOND, ADD]}) == [DROP, SECOND, ADD]


def test_a_copy_beside_its_original_is_refused(after):
    with pytest.raises(MessinaError, match="may be a copy"):
        after(ONE).run(ONE | {"copy.cql": [DROP, FIRST, ADD]})


def test_a_statement_that_was_taken_out_stays_applied_and_its_file_can_move(after):
    record = after({"a.cql": [FIRST, ADD]})
    assert record.run({"a.cql": [FIRST]}) == []
    assert record.run({"b.cql": [FIRST]}) == []
    assert record.run({"a.cql": [FIRST, ADD]}) == []


def test_files_may_share_their_keyspace(after):
    keyspace = "CREATE KEYSPACE IF NOT EXISTS ks WITH replication = {}"
    assert after({"1.cql": [keyspace, FIRST]}).run({"2.cql": [keyspace, ADD]}) == [keyspace, ADD]


def test_what_the_first_release_recorded_of_an_unlisted_file_is_hashed_and_still_counts():
    role = "CREATE ROLE app WITH PASSWORD = 'hunter2'"
    record = Record({"roles.cql": [role], "a.cql": [role.replace("app", "web")]})
    old = [entry.digest.removeprefix("first:") for entry in record.entries]
    assert record.run({"a.cql": [role.replace("app", "web")]}) == []
    assert not any(digest in str(record.entries) for digest in old)
    with pytest.raises(MessinaError, match="another messina_hash_key"):
        record.run({"roles.cql": [role]}, key="other")
    assert record.run({"roles.cql": [role]}) == []


@pytest.mark.parametrize(
    ("statement", "does_harm"),
    [
        (ADD, True),
        (DROP, True),
        ("INSERT INTO t (k) VALUES (1)", True),
        (FIRST, False),
    ],
)
def test_what_was_cut_short_runs_again_only_if_that_is_harmless(statement, does_harm):
    (record := Record()).run({"a.cql": [statement]})
    record.entries = [replace(entry, applied_at=None) for entry in record.entries]
    if does_harm:
        with pytest.raises(MessinaError, match="may have run already"):
            record.run({"a.cql": [statement]})
    else:
        assert record.run({"a.cql": [statement]}) == [statement]


@given(st.data())
def test_each_statement_runs_once_through_any_moves_appends_and_listings(data):
    """Each file has one statement of its own, and any number that others have too."""
    record, paths = Record(), [f"{folder}/{name}.cql" for folder in "ab" for name in "xyz"]
    files = [[f"INSERT INTO t (k) VALUES ({number})"] for number in range(3)]
    record.run(dict(zip(paths, files, strict=False)))
    applied = [1] * len(files)
    for _ in range(6):
        for file in files:
            file += data.draw(st.lists(st.sampled_from([ADD, "TRUNCATE t"]), max_size=2))
        order = data.draw(st.permutations(range(len(files))))
        listed = order[: data.draw(st.integers(1, len(files)))]
        named = dict(
            zip(data.draw(st.permutations(paths)), (files[n] for n in listed), strict=False)
        )
        try:
            ran = record.run(named)
        except MessinaError:
            assert len(listed) < len(files)
            continue
        assert ran == [text for n in listed for text in files[n][applied[n] :]]
        for number in listed:
            applied[number] = len(files[number])
