"""CQL text, built from known pieces and laid out at random."""

from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st
from tests.support.fuzzing import fuzz, soup

from messina.core.errors import MessinaError
from messina.model import cql_text
from messina.model.names import TableName
from messina.provision.scylla.cql_script import split_script

TRAPS = [";", "'", '"', "--", "//", "/*", "$", " AND ", " WITH ", "(", "}", "ks.t", "\n", "é", "#"]
INSIDE = st.lists(st.sampled_from(TRAPS), min_size=1, max_size=3).map("".join)
LITERALS = st.one_of(
    INSIDE.map(lambda text: "'{}'".format(text.replace("'", "''"))),
    INSIDE.map(lambda text: '"{}"'.format(text.replace('"', '""'))),
    INSIDE.map(lambda text: f"$${text.replace('$', '')}$$"),
)
GAPS = st.sampled_from([" ", "\n\t", " -- it's; AND\n", ' // "; WITH\n', " /* ';\n( */ "])
WORDS = st.sampled_from(["drop", "t", "(", ")", ",", "=", "1"]) | LITERALS


def laid_out(data, words):
    return "".join((data.draw(GAPS) if n else "") + word for n, word in enumerate(words))


def words_of(text):
    return [word for statement in split_script("a.cql", text) for word in statement.words]


@fuzz
@given(st.lists(st.lists(WORDS, min_size=1, max_size=4), max_size=3), st.data())
def test_a_script_splits_into_what_it_was_made_of(statements, data):
    texts = [laid_out(data, words) for words in statements]
    script, lines = "", []
    for text in texts:
        script += data.draw(GAPS)
        lines.append(script.count("\n") + 1)
        script += f"{text}{data.draw(GAPS)};"
    assert cql_text.split_statements(script) == texts
    for saved in (script, "\ufeff" + script.replace("\n", "\r\n")):
        found = [(s.line, s.text, list(s.words)) for s in split_script("a.cql", saved)]
        assert found == list(zip(lines, texts, statements, strict=True))


@fuzz
@given(st.dictionaries(st.sampled_from(["id", "cdc", "comment", "caching"]), LITERALS), st.data())
def test_removing_options_leaves_the_others(options, data):
    def statement(names):
        words = ["create", "table", "t", "(", "id", "int", ")"]
        for n, name in enumerate(names):
            words += ["and" if n else "with", name, "=", "{", options[name], "}"]
        return words

    edited = cql_text.without_options(laid_out(data, statement(options)), ("id", "cdc"))
    assert words_of(edited) == statement(name for name in options if name not in ("id", "cdc"))


@fuzz
@given(
    st.sampled_from(["ks", "t", '"K s"']),
    st.sampled_from(["table", "type"]),
    st.sampled_from([[], ["if", "not", "exists"]]),
    LITERALS,
    st.data(),
)
def test_renaming_a_table_spares_a_type_of_its_name(keyspace, kind, guard, literal, data):
    def statement(space, name):
        columns = ["(", "t", space, ".", "t", ",", "ks", "frozen", "<", space, ".", "t", ">", ")"]
        return ["create", kind, *guard, space, ".", name, *columns, "with", "comment", "=", literal]

    old, new = TableName(keyspace.strip('"'), "t"), TableName("New", "copy")
    edited = cql_text.renamed(laid_out(data, statement(keyspace, "t")), old, new)
    assert words_of(edited) == statement('"New"', '"copy"' if kind == "table" else "t")


@fuzz
@given(
    st.sampled_from(["", "GRANT SELECT ON ", "CREATE TABLE ", "USE ks; CREATE TABLE "]),
    soup(*TRAPS, "*/", "$$", "\r", "\0", " TABLE ", " KEYSPACE ", " BEGIN ", " APPLY BATCH "),
)
def test_any_text_gives_a_result_or_our_error(opening, rest):
    text = opening + rest
    assert all(part in text for part in cql_text.split_statements(text))
    assert all(part in text for part in cql_text.real_conditions(text))
    cql_text.without_options(text, ("id",))
    cql_text.renamed(text, TableName("ks", "t"), TableName("a", "b"))
    cql_text.granted_on(text)
    with suppress(MessinaError):
        for statement in split_script("a.cql", text):
            assert [again.words for again in split_script("a.cql", statement.text)] == [
                statement.words
            ]
            assert statement.digest
            assert statement.created_table is None or statement.words[0] == "create"
