"""tests/lab/pipeline/test_consumers.py shows what a broker makes of these rights."""

from types import SimpleNamespace

import pytest

from messina.config.services import KafkaSettings
from messina.core.errors import MessinaError
from messina.model.names import TableName
from messina.provision.change import Change
from messina.provision.kafka import acls, consumers, users
from messina.provision.kafka.acls import Grant

TABLES = [TableName("shop", name) for name in ("orders", "orders_old", "Cards")]


def consumer(name="billing", *tables):
    return {"name": name, "password": "sesame", "tables": list(tables or ["shop.orders"])}


@pytest.fixture
def kafka(monkeypatch):
    """Keeps ACLs and passwords as a broker would."""
    kept = SimpleNamespace(grants=set(), passwords={}, warnings=[])

    def log_in(_, wanted, *, check):
        new = {u["name"]: u["password"] for u in wanted if u["name"] not in kept.passwords}
        kept.passwords |= {} if check else new
        return Change({}, dict.fromkeys(new, "as declared"))

    def apply(*listed, check=False):
        settings = KafkaSettings(client={}, prefix="x.")
        return consumers.ensure(settings, listed, TABLES, kept.warnings.append, check=check).changed

    for module in (acls, consumers):
        monkeypatch.setattr(module, "connect_admin", lambda _: None)
    monkeypatch.setattr(acls, "read_grants", lambda _: set(kept.grants))
    monkeypatch.setattr(acls, "add_grants", lambda _, grants: kept.grants.update(grants))
    monkeypatch.setattr(acls, "remove_grants", lambda _, gone: kept.grants.difference_update(gone))
    monkeypatch.setattr(users, "ensure", log_in)
    monkeypatch.setattr(
        users, "set_password", lambda _, user, to: kept.passwords.update({user: to})
    )
    kept.apply = apply
    return kept


def test_a_consumer_gets_its_topics_its_groups_and_the_progress(kafka):
    listed = consumer("billing", "shop.*", "!shop.*_old", '!shop."Cards"', "shop.odrers")
    assert (kafka.apply(listed, check=True), kafka.grants, kafka.passwords) == (True, set(), {})
    assert (kafka.apply(listed), kafka.apply(listed)) == (True, False)
    assert sorted(map(str, kafka.grants)) == [
        "billing may describe the group x.messina-capture-progress",
        "billing may describe the group x.messina-consumers/billing",
        "billing may read the group x.billing",
        "billing may read the group x.billing.*",
        "billing may read the topic x.shop.orders",
        "billing may read the topic x.shop.orders-v*",
    ]
    assert all("shop.odrers, which matches no table" in warning for warning in kafka.warnings)
    assert kafka.warnings


@pytest.mark.parametrize("exclusion", ["!shop.Crads", "!shop.Cards", "!shpo.Cards", "!Cards"])
def test_a_misspelt_exclusion_opens_no_topic(kafka, exclusion):
    with pytest.raises(MessinaError, match=r'did you mean !shop\."Cards"\?'):
        kafka.apply(consumer("billing", "shop.*", exclusion))
    assert (kafka.grants, kafka.passwords) == (set(), {})


@pytest.mark.parametrize(
    ("exclusion", "meant"),
    [
        ("!shop.odrers_*", "!shop.orders_*"),
        ("!shpo.*_old", "!shop.*_old"),
        ("!shop.card*", "!shop.Cards*"),
        ("!shpo", "!shop"),
    ],
)
def test_a_misspelt_exclusion_of_several_tables_opens_no_topic(kafka, exclusion, meant):
    with pytest.raises(MessinaError) as refusal:
        kafka.apply(consumer("billing", "*", exclusion))
    assert refusal.value.cause.endswith(f"(did you mean {meant}?)")
    assert (kafka.grants, kafka.passwords) == (set(), {})


@pytest.mark.parametrize(
    "exclusion", ["!shop.page_views", "!shop.orders_ol?d", "!*.secret_*", "!shop2.orders_*"]
)
def test_an_exclusion_may_be_of_a_table_without_events(kafka, exclusion):
    assert kafka.apply(consumer("billing", "shop.*", exclusion))
    assert exclusion in kafka.warnings[0]


def test_what_leaves_the_list_loses_access_and_other_users_keep_theirs(kafka):
    others = {Grant("analytics", "READ", "TOPIC", "x.shop.orders")}
    others |= {Grant("analytics", "DESCRIBE", "GROUP", "x.messina-capture-progress")}
    others |= {Grant("other", "DESCRIBE", "GROUP", "y.messina-consumers/other")}
    kafka.grants |= others | {Grant("billing", "WRITE", "TOPIC", "invoices")}
    kafka.apply(consumer("billing", "shop"))
    kafka.apply(consumer("billing", 'Shop."Cards"'))
    assert {g.name for g in kafka.grants - others if g.resource == "TOPIC"} == {
        "x.shop.Cards",
        "x.shop.Cards-v",
        "invoices",
    }
    assert (kafka.apply(check=True), kafka.passwords) == (True, {"billing": "sesame"})
    assert (kafka.apply(), kafka.apply()) == (True, False)
    assert kafka.grants == others
    assert kafka.passwords["billing"] != "sesame"


@pytest.mark.parametrize(
    ("listed", "cause"),
    [
        ([consumer("billing.eu")], "cannot be a consumer's name"),
        ([consumer("a=b\nc")], "cannot be a consumer's name"),
        *(([consumer(name)], "is kept for") for name in ("admin", "reader", "messina_pipeline")),
        ([consumer("connect-messina-sink-shop")], "is kept for"),
        ([consumer(), consumer()], "listed 2 times"),
        ([consumer() | {"tables": []}], "billing has no tables"),
        ([consumer("billing", "a.b.c")], "billing: 'a.b.c' is not a pattern"),
    ],
)
def test_a_mistake_is_named(listed, cause):
    with pytest.raises(MessinaError, match=cause):
        consumers.check(listed, ["kafka1"])


def test_only_our_own_kafka_has_consumers():
    consumers.check([], [])
    with pytest.raises(MessinaError, match="needs a host in the group kafka"):
        consumers.check([consumer()], [])
