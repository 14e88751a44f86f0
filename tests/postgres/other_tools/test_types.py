"""For each pair of types, an equal row is equal, a differing one is found, and repair mends it."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.support.memory_source import outcome
from tests.support.type_matrix import AT, AT_TEXT, PAID, PAYMENT, SCALARS, TOOLS, Case, encode

from messina.clients.postgres.connection import value
from messina.core.errors import MessinaError
from messina.model.types import parse_type
from messina.pipeline.compare.columns import postgres_columns
from messina.pipeline.compare.pairing import pair as pair_types
from messina.pipeline.reconcile.suspects import Suspects

_names = (f"made{n}" for n in itertools.count())


def prove(pair_of, cases):
    """Row n differs in column n, row -1 is equal, and row -2 is missing."""
    names = [f"c{n}" for n in range(len(cases))]
    columns = ", ".join(f"{name} {case.sql}" for name, case in zip(names, cases, strict=True))
    in_cql = {name: case.cql for name, case in zip(names, cases, strict=True)}
    pair = pair_of(f"(id int PRIMARY KEY, {columns})", id="*int", **in_cql)
    pair.put(*((n, *(case.value for case in cases)) for n in range(-2, len(cases))))
    with pair.db.cursor().copy(f"COPY {pair.target} FROM STDIN") as copy:
        for row in range(-1, len(cases)):
            copy.write_row([row, *(c.other if n == row else c.equal for n, c in enumerate(cases))])
    texts = ", ".join(["id", *(f"{name}::text" for name in names)])
    _, *before = pair.rows(texts)

    found = pair.found()
    assert [
        case for n, case in enumerate(cases) if ("mismatch", str(n), f"c{n}") not in found
    ] == []
    assert found[len(cases) :] == [("missing", "-2")]
    done = pair.repair()
    assert (done.errors, outcome(done)) == ([], {"inserted": 1, "updated": len(cases)})
    assert pair.found() == []
    inserted, equal, *after = pair.rows(texts)
    for n, (was, now) in enumerate(zip(before, after, strict=True), 1):
        assert (*now[:n], *now[n + 1 :]) == (*was[:n], *was[n + 1 :])
        assert now[n] == inserted[n] != was[n]
    return zip(inserted[1:], equal[1:], strict=True)


def composite(db, sql_type):
    db.execute(f"CREATE TYPE {(name := next(_names))} AS (n int, v {sql_type})")
    return name


def domain(db, sql_type):
    db.execute(f"CREATE DOMAIN {(name := next(_names))} AS {sql_type}")
    return name


def nest(db, case, cql, made, sql, expression):
    """PostgreSQL itself puts the scalar into the container."""
    query = f"SELECT ({expression.format(f'$1::text::{case.sql}')})::text"
    equal, other = (value(db, query, text) for text in (case.equal, case.other))
    return Case(cql.format(case.cql), made(case.value), sql, equal, other)


def in_array(db, case):
    return nest(db, case, "list<{}>", lambda v: [v, v], f"{case.sql}[]", "ARRAY[{0}, {0}]")


def in_composite(db, case):
    sql = composite(db, case.sql)
    return nest(db, case, "udt<v {}, n int>", lambda v: (v, 1), sql, "ROW(1, {})")


def in_domain(db, case):
    return case._replace(sql=domain(db, domain(db, case.sql)))


def in_all_three(db, case):
    inner = in_composite(db, in_array(db, in_domain(db, case)))
    return in_domain(db, in_array(db, inner))


def in_json(db, case):
    """A JSON string has no type that could respell a text."""
    if case.cql not in ("text", "ascii") or case.value == case.equal:
        spelt = "to_json(ARRAY[{}::text])"
        return nest(db, case, "list<{}>", lambda v: [v], "jsonb", spelt)
    return None


def in_hstore(db, case):
    if in_json(db, case):
        return nest(db, case, "map<int, {}>", lambda v: {1: v}, "hstore", "hstore('1', {}::text)")
    return None


@pytest.mark.parametrize("within", [None, in_domain, in_array, in_composite, in_all_three])
def test_a_scalar_follows_the_same_rules_inside_a_typed_container(pair_of, db, within):
    cases = [within(db, case) if within else case for case in SCALARS]
    for scalar, (written, by_hand) in zip(SCALARS, prove(pair_of, cases), strict=True):
        has_spellings = scalar.sql.startswith(("text", "varchar", "json")) or scalar.cql == "float"
        assert written == by_hand or has_spellings, scalar


@pytest.mark.parametrize("within", [in_json, in_hstore])
def test_and_inside_one_of_texts(pair_of, db, within):
    prove(pair_of, [made for case in SCALARS if (made := within(db, case))])


@pytest.mark.parametrize("tool", TOOLS)
def test_the_types_that_a_tool_chooses(pair_of, tool):
    prove(pair_of, TOOLS[tool])


def test_other_spellings_cost_no_read_by_key(pair_of, monkeypatch):
    pair = pair_of(
        "(id int, doc jsonb, prices numeric(9, 4)[], tags text[], none int[])",
        id="*int",
        doc="text",
        prices="list<decimal>",
        tags="set<text>",
        none="list<int>",
    )
    pair.put((1, '{"b":1.0,"a":2}', [1], ["a", "b"], None))
    pair.sql("""INSERT INTO {t} VALUES (1, '{"a": 2, "b": 1}', '{1}', '{b,a}', '{}')""")
    suspects = []
    monkeypatch.setattr(Suspects, "add", lambda _, keys: suspects.extend(keys))
    assert (pair.reconcile().target_rows, suspects) == (1, [])


@pytest.mark.parametrize(
    ("cql", "given", "sql", "why"),
    [
        ("list<timestamp>", [AT], "timestamp(0)[]", "v cannot hold the source's value exactly"),
        (PAYMENT, (0.125, None, None), "payment", "v cannot hold the source's value exactly"),
        (PAYMENT, (-1, None, None), "payment", "violates check constraint"),
        ("udt<key int, value timestamp, later int>", (1, 0, 5), "stamped", "cannot hold"),
        ("list<time>", [1], "time[]", "cannot hold"),
        ("list<double>", [-0.0], "numeric[]", "cannot hold"),
        ("list<text>", ["long"], "varchar(3)[]", "too long"),
        ("list<text>", ["\0"], "text[]", "refused"),
        ("list<text>", ["\0"], "jsonb", "refused"),
        ("list<frozen<list<int>>>", [[1], [2, 3]], "int[]", "refused"),
        ("text", "not JSON", "jsonb", "refused"),
    ],
)
def test_a_part_that_does_not_fit_fails_its_row_alone(pair_of, cql, given, sql, why):
    pair = pair_of(f"(id int PRIMARY KEY, v {sql})", id="*int", v=cql)
    pair.put((1, given), (2, None))
    pair.reconcile()
    done = pair.repair()
    assert (outcome(done), pair.rows("id")) == ({"inserted": 1, "failed": 1}, [(2,)])
    assert why in done.errors[0]


@pytest.mark.parametrize(
    ("cql", "sql", "why"),
    [
        ("list<timestamp>", "boolean[]", "timestamp does not go with boolean"),
        ("udt<key int, value uuid>", "stamped", "uuid does not go with timestamp with time zone"),
        ("udt<key int>", "stamped", "has no field for value of stamped"),
        ("set<int>", "hstore", "set<int> does not go with hstore"),
        ("+frozen<list<timestamp>>", "text[]", "in a key, timestamp does not go with text"),
        ("+text", "jsonb", "in a key, text does not go with jsonb"),
    ],
)
def test_parts_that_do_not_go_together_are_named(pair_of, cql, sql, why):
    with pytest.raises(MessinaError, match=f"v cannot be compared .*{why}"):
        pair_of(f"(id int, v {sql})", id="*int", v=cql).reconcile()


@pytest.mark.parametrize(
    ("cql", "given", "sql", "spelt"),
    [
        ("frozen<list<timestamp>>", [AT], "timestamp[]", f'{{"{AT_TEXT}"}}'),
        (f"frozen<{PAYMENT}>", PAID, "payment", f'("{AT_TEXT}",2.5,"{{a,b}}")'),
        ("tuple<int, text>", (1, None), "jsonb", "[1, null]"),
        ("text", "glad", "{enum}", "glad"),
    ],
)
def test_a_container_or_a_domain_in_the_key(pair_of, db, cql, given, sql, spelt):
    sql = sql.format(enum=domain(db, "mood"))
    pair = pair_of(f"(id int, c {sql}, v int)", id="*int", c=f"+{cql}", v="int")
    pair.put(*((n, given, 0) for n in range(3)))
    pair.sql(
        f"INSERT INTO {{t}} SELECT n, $1::text::{sql}, n - 1 FROM generate_series(1, 3) n", spelt
    )
    assert [found[0] for found in pair.found()] == ["extra", "mismatch", "missing"]
    assert outcome(pair.repair()) == {"inserted": 1, "updated": 1, "deleted": 1}
    assert pair.rows("id, v") == [(0, 0), (1, 0), (2, 0)]
    assert pair.found() == []


@pytest.mark.parametrize(
    ("cql", "given", "sql", "spelt"),
    [
        ("frozen<set<int>>", [1, 2], "int[]", "{2,1}"),
        ("frozen<list<timestamp>>", [AT], "jsonb", f"[{AT}]"),
        ("varint", 7, "text", "007"),
    ],
)
def test_a_key_that_no_lookup_would_find_is_respelt(pair_of, cql, given, sql, spelt):
    pair = pair_of(f"(id {sql} PRIMARY KEY, v int)", id=f"*{cql}", v="int")
    pair.put((given, 1))
    pair.sql(f"INSERT INTO {{t}} VALUES ($1::text::{sql}, 2)", spelt)
    assert [found[0] for found in pair.found()] == ["extra", "missing"]
    assert outcome(pair.repair()) == {"inserted": 1, "deleted": 1}
    assert (pair.found(), pair.rows("v")) == ([], [(1,)])


def test_any_text_passes_through_every_kind_of_quoting(db):
    db.execute("""
        CREATE TYPE quoted AS (a text, b text[], c hstore, d jsonb, e text);
        CREATE TABLE quoting (v quoted[])
    """)
    cql = parse_type("list<udt<a text, b list<text>, c map<text, text>, d list<text>, e text>>")
    pairing = pair_types(cql, postgres_columns(db, "quoting")["v"], is_key=False)
    texts = st.text(' "\\,(){}=>\n\ufdd0NUL0é', max_size=5)

    @settings(max_examples=150, deadline=None, database=None)
    @given(st.none() | texts, texts, st.none() | texts)
    def check(a, b, e):
        cell = encode(cql, [(a, [b], {b: b}, [b], e)])
        spelt, *held = db.execute(
            """SELECT v::text, (v[1]).a, (v[1]).b, (v[1]).c -> $2, (v[1]).d, (v[1]).e
            FROM (SELECT $1::text::quoted[] AS v) AS made""",
            [pairing.spell(cell), b],
        ).fetchone()
        assert (held, pairing.read(spelt)) == ([a, [b], b, [b], e], cell)

    check()
