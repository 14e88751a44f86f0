from functools import reduce

from tests.support.repositories import statement, table

from messina.backup.repository import schema_history
from messina.backup.repository.catalog import Definition
from messina.backup.repository.schema_history import SchemaVersion

TABLE = table()


def seen(text, first, last, *written):
    return SchemaVersion(
        since=first * 10**6,
        seen_until=last * 10**6,
        definition=text and Definition(table=TABLE, cql=text, types=()),
        written=[at * 10**6 for at in written],
    )


def spans(*looks):
    versions = reduce(schema_history.extended, looks, ())
    return [
        (v.definition and v.definition.cql, v.since / 10**6, round(v.seen_until / 10**6))
        for v in versions
    ]


def test_a_change_is_dated_by_its_write_time_and_a_drop_by_when_it_was_seen():
    looks = seen("a", 10, 20, 1), seen("b", 23, 30, 1, 21), seen(None, 31, 40)
    assert spans(*looks) == [("a", 10, 21), ("b", 21, 31), (None, 31, 40)]
    assert spans(*looks, *looks) == spans(*looks)


def test_a_time_without_a_watcher_counts_only_if_nothing_changed_in_it():
    assert spans(seen("a", 10, 20, 1), seen("a", 90, 95, 1)) == [("a", 10, 95)]
    assert spans(seen("a", 10, 20, 1), seen("b", 90, 95, 50)) == [("a", 10, 20), ("b", 50, 95)]
    assert spans(seen("a", 10, 20, 1), seen("a", 90, 95, 50)) == [("a", 10, 20), ("a", 50, 95)]


def test_the_time_between_two_changes_that_were_seen_as_one_is_unknown():
    assert spans(seen("a", 10, 20, 1), seen("c", 24, 30, 21, 23)) == [("a", 10, 21), ("c", 23, 30)]


def test_a_view_that_went_while_nobody_watched_may_have_gone_at_any_time():
    with_view = TABLE.model_copy(update={"derived": (statement("view", "v"),)})
    first = seen("a", 10, 20, 1)
    first = first.model_copy(update={"definition": Definition(table=with_view, cql="a", types=())})
    assert spans(first, seen("b", 90, 95, 50)) == [("a", 10, 20), ("b", 90, 95)]


def test_trimming_keeps_the_version_that_was_in_force():
    versions = seen("a", 10, 20), seen("b", 20, 30), seen("c", 30, 40)
    assert schema_history.trimmed(versions, 25 * 10**6) == versions[1:]
    assert schema_history.trimmed(versions, 5 * 10**6) == versions
