import json

import pytest

from messina.config.services import PostgresSettings
from messina.config.settings import Settings, parse
from messina.core.errors import MessinaError
from messina.model.names import TableName
from messina.provision.tables import matching
from messina.provision.tables.table_list import TableList, with_stand_ins

CLUSTER = [
    *map(TableName.parse, ["shop.orders", "shop.tmp_a", "shop.tmp_b", 'shop."Carts"', "bank.loans"])
]


def listed(*entries):
    return TableList([{"name": entry} if isinstance(entry, str) else entry for entry in entries])


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        (["shop.*,!shop.tmp_*"], 'shop."Carts" shop.orders'),
        (["shop.*", "!shop.tmp_*", "shop.tmp_[b]"], 'shop."Carts" shop.orders shop.tmp_b'),
        (["*.*, !shop"], "bank.loans"),
        (['shop.*,!shop."Carts",!SHOP.Orders'], "shop.tmp_a shop.tmp_b"),
        (["shop.tmp_*", "shop.tmp_a"], "shop.tmp_b"),
    ],
)
def test_patterns_match_the_tables_that_have_no_entry(entries, expected):
    assert [e["name"] for e in listed(*entries).matched(CLUSTER).values()] == expected.split()


def test_the_last_pattern_gives_the_options_and_an_own_entry_takes_none():
    own = {"name": "shop.tmp_a", "images": True}
    found = listed(own, {"name": "shop.[ot]*", "history": False}, {"name": "*.tmp_*", "slices": 2})
    assert [*found.named, *found.matched(CLUSTER).values()] == [
        own,
        {"name": "shop.orders", "history": False},
        {"name": "shop.tmp_b", "slices": 2},
    ]


@pytest.mark.parametrize(
    ("entries", "complaint"),
    [
        (["shpo.*"], r"shpo\.\* matches no table\. .* keyspaces are: bank, shop\."),
        (["shop.*,!shop.ordres"], r"!shop\.ordres matches no table"),
        (["shop.*,!shop.tpm_*"], r"did you mean !shop\.tmp_\*\?"),
        (["!shop.orders"], "no pattern before it"),
        (["shop.*,"], "A pattern is empty"),
        (["shop.*.x"], "is not a pattern"),
        (["shop.*,!shop.orders", "shop.orders"], "both lists and excludes shop.orders"),
        (["shop.*", {"name": "!shop.orders", "images": True}], "only excludes"),
        ([{"name": "shop.*", "replica_table": "a.b"}], "`replica_table`, which is for one table"),
        ([{"name": "shop.*", "capture": "connector"}], "`capture: connector`, which is for one"),
    ],
)
def test_a_wrong_pattern_is_refused(entries, complaint):
    with pytest.raises(MessinaError, match=complaint):
        listed(*entries).require_matches(CLUSTER)


def test_an_exclusion_with_wildcards_may_wait_for_its_tables():
    assert listed("bank.*,!bank.tmp_*").require_matches(CLUSTER) == [
        "In messina_tables, !bank.tmp_* matches no table."
    ]


def test_a_patterns_options_are_checked_without_a_cluster():
    entries = [{"name": "a.b"}, {"name": "shop.*", "capture": "compare", "images": True}]
    with pytest.raises(MessinaError, match=r"shop\.\* has images"):
        parse(Settings, {"tables": with_stand_ins(entries)}, "The inventory")


def test_without_postgresql_a_host_keeps_what_it_had_and_says_so(tmp_path):
    had = [{"name": "shop.orders"}, {"name": "shop.tmp_a"}, {"name": "bank.loans"}]
    (config := tmp_path / "messina.yml").write_text(json.dumps({"tables": had}))
    away = PostgresSettings(dsn=f"host={tmp_path}")
    found = matching.recall(listed("shop.*,!*.tmp_*"), matching.last_applied(config), away)
    assert found.tables == [{"name": "shop.orders"}]
    assert "may lack some of the tables" in found.warnings[0]


def test_the_plan_has_a_line_for_each_kind_of_change():
    before = [{"name": "a.same"}, {"name": "a.changed"}, {"name": "a.gone"}]
    after = [before[0], {"name": "a.changed", "images": True}, {"name": "a.x"}, {"name": "a.y"}]
    assert matching.summarise(*map(matching.declared, (before, after)))["plan"] == [
        "Add a.x, a.y.",
        "Change a.changed (images).",
        "Stop, and keep the copy of a.gone.",
        "Keep 1 table(s) as listed before.",
    ]
