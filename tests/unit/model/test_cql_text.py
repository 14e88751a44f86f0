import pytest

from messina.model.cql_text import (
    granted_on,
    real_conditions,
    renamed,
    split_statements,
    without_options,
)
from messina.model.names import TableName


def test_semicolons_in_text_and_comments_do_not_split():
    text = """CREATE TABLE ks."a;b" (k int) WITH comment = 'it''s; -- fine';
        /* ALTER TABLE x; */ ALTER TABLE ks.t DROP c USING TIMESTAMP 5; -- done; really"""
    assert split_statements(text) == [
        """CREATE TABLE ks."a;b" (k int) WITH comment = 'it''s; -- fine'""",
        "ALTER TABLE ks.t DROP c USING TIMESTAMP 5",
    ]


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        (" WITH ID = 5a1c395e-b41f-11e5-9f22-ba0be0483c18", ""),
        (
            " WITH ID = 5a1c395e-b41f\n AND CLUSTERING ORDER BY (id DESC)\n AND cdc = {'ttl': '1'}",
            " WITH CLUSTERING ORDER BY (id DESC)",
        ),
        (
            " WITH comment = 'x AND cdc = 1' AND cdc = {} AND a = 1",
            " WITH comment = 'x AND cdc = 1' AND a = 1",
        ),
        ("", ""),
    ],
)
@pytest.mark.parametrize(
    "head",
    [
        'CREATE TABLE ks.t (id int, "with" int, PRIMARY KEY (id))',
        "CREATE MATERIALIZED VIEW v AS SELECT * FROM t WHERE a = 1 AND id = 2 PRIMARY KEY (a)",
    ],
)
def test_only_the_named_options_are_removed(head, options, kept):
    assert without_options(head + options, ("id", "cdc")) == head + kept


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "CREATE TABLE ks.t (ks int, t frozen<ks.pair>) WITH comment = 'ks.t'",
            """CREATE TABLE "New"."copy" (ks int, t frozen<"New".pair>) WITH comment = 'ks.t'""",
        ),
        ('ALTER TABLE "ks"."t" DROP t', 'ALTER TABLE "New"."copy" DROP t'),
        ("CREATE TYPE ks.t (a int)", 'CREATE TYPE "New".t (a int)'),
        ("CREATE KEYSPACE ks WITH x = 'ks'", """CREATE KEYSPACE "New" WITH x = 'ks'"""),
    ],
)
def test_renaming_leaves_columns_and_text_alone(before, after):
    assert renamed(before, TableName("ks", "t"), TableName("New", "copy")) == after


@pytest.mark.parametrize(
    ("statement", "resource"),
    [
        ('GRANT SELECT ON ks."T" TO app;', TableName("ks", "T")),
        ("GRANT MODIFY ON TABLE ks.t TO app;", TableName("ks", "t")),
        ("GRANT ALTER ON KEYSPACE ks TO app;", "ks"),
        ("GRANT SELECT ON ALL KEYSPACES TO app;", None),
        ("GRANT readers TO app;", None),
        ("", None),
    ],
)
def test_what_a_grant_is_about(statement, resource):
    assert granted_on(statement) == resource


def test_a_views_real_conditions():
    where = """a IS NOT NULL AND "and" = 'x AND y IS NOT NULL' and b > 3 AND c is not null"""
    assert real_conditions(where) == [""""and" = 'x AND y IS NOT NULL'""", "b > 3"]
