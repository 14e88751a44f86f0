import pytest
from tests.support.lab import REPOSITORY

from messina.core.errors import MessinaError
from messina.provision import variables

OPTIONS = variables.options_of(REPOSITORY / "roles", "*")


def refusal(**values):
    with pytest.raises(MessinaError) as raised:
        variables.check("node1", values, OPTIONS)
    return raised.value.cause.removeprefix("The inventory is not valid for node1: ")


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        (["bank.ledger"], ", entry 1: must be a mapping; write `- name: NAME`"),
        ("bank.ledger", ": must be a list, with entries such as `- name: NAME`"),
        ([{"nmae": "a.b"}], ", entry 1: unknown key nmae (did you mean name?)"),
        ([{"name": "a.b"}, {"history": True}], ", entry 2: needs the key name"),
        ([{"name": "a.b", "slices": "many"}], ", entry 1 (a.b), slices: must be a whole number"),
        (
            [{"name": "a.b", "capture": "comapre"}],
            ", entry 1 (a.b), capture: comapre is none of log, connector, compare"
            " (did you mean compare?)",
        ),
        (
            [{"name": "a.b", "indexes": [{"colums": ["c"]}]}],
            ", entry 1 (a.b), indexes, entry 1: unknown key colums (did you mean columns?)",
        ),
    ],
)
def test_a_mistake_has_its_place_and_its_remedy(tables, message):
    assert refusal(messina_tables=tables) == f"messina_tables{message}"


def test_a_mistake_in_every_entry_is_counted_rather_than_listed():
    tables = [{"name": f"a.t{number}", "histroy": False} for number in range(500)]
    assert refusal(messina_tables=tables).endswith(
        "(a.t1): unknown key histroy (did you mean history?); and 498 more"
    )


def test_a_value_of_the_wrong_kind_is_not_shown_since_it_may_be_a_secret():
    assert refusal(messina_backup_settings="sesame") == "messina_backup_settings: must be a mapping"


def test_a_value_that_holds_itself_is_refused():
    endless = []
    endless.append(endless)
    with pytest.raises(MessinaError, match="over 32 levels"):
        variables.refuse_oversize({"messina_tables": endless}, OPTIONS)


def test_thousands_of_tables_are_not_too_many():
    tables = [{"name": f"a.t{n}", "indexes": [{"columns": ["c"]}]} for n in range(5000)]
    variables.refuse_oversize({"messina_tables": tables}, OPTIONS)
    assert refusal(messina_tables=[*tables, {}]).endswith("entry 5001: needs the key name")
