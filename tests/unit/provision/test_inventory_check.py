import pytest

from messina.config.services import ScyllaSettings
from messina.core.errors import MessinaError
from messina.model.names import TableName
from messina.provision.inventory import refuse_too_few_brokers, refuse_unknown_variables
from messina.provision.tables import missing

ROLES = {"messina": ["node", "broker"], "kafka": ["broker"], "scylla": []}


def test_a_prefix_is_claimed_only_where_its_role_runs():
    names = ["kafka_version", "scylla_dc", "ansible_host", "messina_backup_secret_key"]
    refuse_unknown_variables({"node": names}, ROLES, [], [])
    with pytest.raises(MessinaError, match=r"no variable kafka_version, which broker has\. "):
        refuse_unknown_variables({"broker": names}, ROLES, [], [])


def test_every_unknown_variable_is_named_once():
    variables = dict.fromkeys(ROLES["messina"], ("messina_table", "messina_registry_pasword"))
    with pytest.raises(MessinaError) as refusal:
        refuse_unknown_variables(variables, ROLES, ["messina_tables"], [])
    assert refusal.value.cause == (
        "Messina has no variable messina_registry_pasword, which node has (did you mean"
        " messina_registry_password?); nor messina_table, which node has (did you mean"
        " messina_tables?)"
    )


@pytest.mark.parametrize("factor", [2, "2", -1, None])
def test_a_factor_that_the_brokers_can_meet(factor):
    refuse_too_few_brokers({"It": factor}, ["a", "b"])
    with pytest.raises(MessinaError, match=r"The other asks for 3 replicas.* 2 broker"):
        refuse_too_few_brokers({"It": factor, "The other": 3}, ["a", "b"])


@pytest.mark.parametrize(
    ("text", "created", "other"),
    [
        ("CREATE TABLE Shop.Orders (id int PRIMARY KEY);", "shop.orders", 'shop."Orders"'),
        ('create table if not exists "S"."T""t"(id int primary key)', '"S"."T""t"', "s.t"),
        ("USE a; CREATE TABLE t (id int PRIMARY KEY); USE b;", "a.t", "b.t"),
        ("-- CREATE TABLE a.b\nCREATE COLUMNFAMILY a . c (id int PRIMARY KEY)", "a.c", "a.b"),
        ("CREATE TYPE a.b (v int); CREATE TABLE a.c (id int PRIMARY KEY)", "a.c", "a.b"),
    ],
)
def test_a_new_cluster_has_only_the_tables_of_its_cql_files(text, created, other):
    tables = [TableName.parse(created), TableName.parse(other)]
    with pytest.raises(MessinaError) as refusal:
        missing.refuse(tables, [("schema.cql", text)], None)
    assert refusal.value.cause.startswith(f"ScyllaDB has no table {other}, and")


@pytest.mark.parametrize(
    ("listed", "hint"),
    [
        ("shop.odrers", "Did you mean shop.orders? Check"),
        ("shop.Cards", 'Did you mean shop."Cards"? Check'),
        ("shop.invoices", "Check"),
    ],
)
def test_a_missing_table_gets_the_nearest_spelling(monkeypatch, listed, hint):
    present = {TableName("shop", name) for name in ("orders", "Cards")}
    monkeypatch.setattr(missing, "_ask", lambda _: (present, []))
    with pytest.raises(MessinaError) as refusal:
        missing.refuse([TableName.parse(listed)], [], ScyllaSettings(hosts=["node"]))
    assert refusal.value.hint.startswith(hint)
