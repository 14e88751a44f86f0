import json
import shlex

import pytest
from typer.testing import CliRunner

from messina.cli.app import app
from messina.config.settings import Settings
from messina.core.errors import MessinaError
from messina.recovery.table.request import Request

TABLES = ["shop.orders", "shop.tmp_a", 'shop."Carts"', "bank.loans"]
GIVEN = {"tables": [{"name": name} for name in TABLES]}


@pytest.fixture
def refusal(tmp_path):
    """PostgreSQL is at a socket directory where nothing listens."""
    (config := tmp_path / "messina.yml").write_text(
        json.dumps(GIVEN | {"postgres": {"dsn": f"host={tmp_path}"}})
    )

    def run(command):
        error = CliRunner().invoke(app, [*shlex.split(command), "--config", config]).exception
        assert isinstance(error, MessinaError)
        return str(error)

    return run


@pytest.mark.parametrize(
    ("spelling", "chosen"),
    [
        ("shop.*,!shop.tmp_*", 'shop.orders shop."Carts"'),
        ("bank", "bank.loans"),
        ("!shop", "bank.loans"),
        ('Bank.Loans,shop."Carts"', 'shop."Carts" bank.loans'),
        ("SHOP.orders", "shop.orders"),
    ],
)
def test_names_and_patterns_choose_among_the_listed_tables(spelling, chosen):
    found = Settings.model_validate(GIVEN).select_tables(spelling)
    assert [str(table.name) for table in found] == chosen.split()


@pytest.mark.parametrize(
    "command",
    [
        *("status", "wait", "doctor", "verify-history", "reconcile", "dlq list", "dlq replay"),
        *("pause", "resume", "resync", "backfill", "load", "trace 1"),
    ],
)
def test_each_command_takes_several_and_refuses_one_that_matches_nothing(refusal, command):
    said = refusal(f"{command} 'shop.*' bank.loans '!shop.tpm_*'")
    assert said.startswith("The pattern '!shop.tpm_*' matches no replicated table")


@pytest.mark.parametrize(
    "command",
    [
        "repair {}",
        "mend {}",
        "undo {} --since 1h",
        "changes {}",
        "dlq discard {}",
        "load {} --accept-counts",
        "reconcile {} id=1",
    ],
)
def test_no_pattern_chooses_for_a_command_that_could_do_harm(refusal, command):
    said = refusal(command.format("'bank.*'"))
    assert said.endswith("once for each table that you mean. The pattern matches: bank.loans.")


@pytest.mark.parametrize("first", ["shop", "shop.orders"])
def test_reconcile_takes_a_later_keyspace_for_no_key(refusal, first):
    said = refusal(f"reconcile {first} bank bnak")
    assert said.startswith("The pattern 'bnak' matches no replicated table")


def test_a_misspelt_table_gets_the_nearest(refusal):
    assert "Did you mean shop.orders?" in refusal("wait shop.ordres")


@pytest.mark.parametrize("table", ["shop.o*", "!shop.a", "shop.*,bank.*", "shop.a,!shop.b", "*"])
def test_patterns_can_only_narrow_a_restore(table):
    with pytest.raises(MessinaError, match="cannot choose its tables"):
        Request.parse(table)


def test_a_restore_that_is_run_again_keeps_its_exclusions():
    request = Request.parse("shop.*, !shop.tmp_*", until="latest")
    part = request.for_table(Request.parse("shop.orders").source)
    assert part.rerun("1") == ("shop.*,!shop.tmp_*", "--until", "latest")
    assert str(request) != str(Request.parse("shop.*", until="latest"))
