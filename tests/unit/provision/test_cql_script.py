from hashlib import sha256

import pytest
from hypothesis import given
from hypothesis import strategies as st

from messina.core.errors import MessinaError
from messina.provision.scylla.cql_script import split_script


def texts(script):
    return [statement.text for statement in split_script("a.cql", script)]


def digest(script):
    (statement,) = split_script("a.cql", script)
    return statement.digest


@pytest.mark.parametrize(
    "statement",
    [
        "INSERT INTO t (v) VALUES ('a;b -- c /* d')",
        "INSERT INTO t (v) VALUES ('it''s; here')",
        "INSERT INTO t (v) VALUES ('C:\\')",
        "INSERT INTO t (v) VALUES ($$it's; $here$$)",
        'SELECT "a;""b" FROM t',
        "SELECT a -- it's; a comment\nFROM t",
        "SELECT a // it's; a comment\nFROM t",
        "SELECT a /* it's;\n a comment */ FROM t",
        "BEGIN BATCH DELETE FROM t WHERE k = 1; DELETE FROM t WHERE k = 2; APPLY BATCH",
        "begin unlogged batch DELETE FROM t WHERE k = 'APPLY BATCH'; apply /* now */ batch",
    ],
)
def test_only_a_real_semicolon_ends_a_statement(statement):
    assert texts(f"{statement};\nDROP TABLE t;") == [statement, "DROP TABLE t"]


@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0\r"))))
def test_any_text_survives_as_a_literal(values):
    statements = ["UPDATE t SET v = '{}'".format(value.replace("'", "''")) for value in values]
    assert texts(";".join(statements)) == statements


def test_a_file_from_windows_keeps_its_line_numbers():
    found = split_script(
        "a.cql", "\ufeff-- note\r\n\r\nDROP TABLE a;;\r\nDROP\r\nTABLE b\r\n-- end"
    )
    assert [(s.line, s.summary) for s in found] == [(3, "DROP TABLE a"), (4, "DROP TABLE b")]


@pytest.mark.parametrize("opening", ["'a", '"a', "$$a", "/* a", "BEGIN BATCH DROP TABLE a"])
def test_what_is_never_closed_is_named_by_its_line(opening):
    with pytest.raises(MessinaError, match=r"a\.cql, line 2: .* never closed"):
        split_script("a.cql", f"DROP TABLE t;\n{opening};\nDROP TABLE u;")


def test_utf_16_is_refused():
    with pytest.raises(MessinaError, match="not UTF-8"):
        split_script("a.cql", "DROP TABLE t;".encode("utf-16").decode(errors="surrogateescape"))


def test_other_spaces_are_sent_as_plain_ones_except_in_a_value():
    script = "DROP\u00a0TABLE a;\n\ufeffUPDATE t\rSET v = '\u00a0\r\n', d = 1\u00b5s"
    assert texts(script) == ["DROP TABLE a", "UPDATE t\nSET v = '\u00a0\n', d = 1\u00b5s"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("CREATE USER a WITH PASSWORD \u2018x\u2019", "left single quotation mark"),
        ("# it's a note", "number sign"),
        ("```cql", "grave accent"),
        ("DROP TABLE a\u200b", "zero width space"),
        ("-- caf\udce9", "not UTF-8"),
    ],
)
def test_what_came_with_pasted_text_is_named(line, cause):
    with pytest.raises(MessinaError, match=f"line 3.* {cause}"):
        split_script("a.cql", f"DROP TABLE t;\r\n\r{line};")


def test_use_applies_to_what_follows():
    found = split_script("a.cql", 'DROP TABLE t; USE "Shop"; DROP TABLE t; use Bank; DROP TABLE t;')
    assert [statement.keyspace for statement in found] == [None, '"Shop"', "bank"]
    assert len({statement.digest for statement in found}) == 3


def test_layout_does_not_make_a_statement_new():
    assert digest("UPDATE t SET v='a\nb'") == digest("update T -- x\r\n set v = 'a\r\nb' ;")


def test_a_value_does():
    assert digest("UPDATE t SET v = 'a'") != digest("UPDATE t SET v = 'A'")


def test_the_digest_is_the_one_that_clusters_have_recorded():
    # printf '[null, "drop", "table", "t"]' | sha256sum
    (statement,) = split_script("a.cql", "DROP TABLE t")
    recorded = "488c95c3fe2bfe6d2798f3ba785141b7ac19c2bad112c516ccc3f253c4e6efe7"
    assert statement.first_digests[0] == recorded
    assert (
        digest("DROP TABLE t") == sha256(b'["destroys", "drop", ["table", null, "t"]]').hexdigest()
    )
    assert digest("LIST ROLES") == sha256(b'[null, "list", "roles"]').hexdigest()


@pytest.mark.parametrize(
    ("statement", "password"),
    [
        ("CREATE ROLE app WITH PASSWORD = '{}' AND LOGIN = true", "it's"),
        ("create role if not exists 'app' with login = true and password = '{}'", "it's"),
        ("ALTER USER app WITH PASSWORD $${}$$ NOSUPERUSER", "it''s"),
        ("CREATE ROLE app WITH HASHED PASSWORD = '{}'", None),
        ("ALTER ROLE app WITH OPTIONS = {{'token': '{}'}}", None),
    ],
)
def test_no_digest_is_made_of_a_password(statement, password):
    assert digest(statement.format("hunter2")) == digest(statement.format("other"))
    assert digest(statement.format("x")) != digest(statement.format("x").replace("app", "web"))
    assert split_script("a.cql", statement.format("it''s"))[0].password == password


@pytest.mark.parametrize(
    "command",
    ["COPY t FROM STDIN;\n1,#\n\\.", "source 'b.cql'", "LOGIN a 'hunter2'", "CAPTURE 'x'", "DEBUG"],
)
def test_a_command_of_cqlsh_is_refused_by_name(command):
    name = command.split()[0].upper()
    with pytest.raises(MessinaError, match=rf"a\.cql, line 2: {name} is a command of cqlsh"):
        split_script("a.cql", f"DROP TABLE t;\n{command}\nDROP TABLE u;")


@pytest.mark.parametrize("end", [";", "", " -- a note"])
def test_the_other_commands_are_followed(end):
    lines = ["TRACING ON", "DROP TABLE a;", "consistency all", "DESC TABLE a", "DROP TABLE b;"]
    lines += ["SERIAL CONSISTENCY LOCAL_SERIAL", "CONSISTENCY", "DROP TABLE copy;", "EXIT", "# x"]
    found = split_script("a.cql", f"{end}\n".join(lines))
    assert [(s.text, s.consistency, s.serial_consistency) for s in found] == [
        ("DROP TABLE a", "QUORUM", "SERIAL"),
        ("DROP TABLE b", "ALL", "SERIAL"),
        ("DROP TABLE copy", "ALL", "LOCAL_SERIAL"),
    ]


def test_a_level_that_cannot_write_is_refused():
    with pytest.raises(MessinaError, match="line 1: cannot follow this CONSISTENCY"):
        split_script("a.cql", "CONSISTENCY SERIAL")


@pytest.mark.parametrize("password", ["= 'hunter2'", "$$hunter2$$", "'hunter2'"])
def test_a_summary_holds_no_password(password):
    (statement,) = split_script("a.cql", f"CREATE USER a WITH PASSWORD {password}")
    assert statement.summary == "CREATE USER a WITH PASSWORD"
