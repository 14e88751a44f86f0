import pytest
from tests.support.repositories import statement, table

from messina.backup.repository.restores import PutBack
from messina.clients.scylla.cql import CqlRefusedError
from messina.model.names import TableName
from messina.recovery.table import table_state

NAME = TableName("ks", "t")
VIEW = "CREATE MATERIALIZED VIEW ks.v AS SELECT * FROM ks.t"
OWED = PutBack(
    tombstone_gc={"mode": "repair"},
    derived=[statement("view", "v", f"{VIEW} WITH tombstone_gc = {{'mode': 'repair'}};")],
)
ONE_REPLICA = "tombstone_gc option with mode = repair not supported for table with RF one"


class Node:
    def __init__(self, refusal_of_repair=None):
        self.refusal, self.ran = refusal_of_repair, []

    def execute(self, text, values=(), timeout=None):
        text %= tuple(values)
        if self.refusal and "'repair'" in text:
            raise CqlRefusedError(self.refusal)
        self.ran.append(text)


def test_the_repair_mode_comes_back_where_it_is_allowed():
    node = Node()
    assert table_state.put_back(node, NAME, OWED) == []
    assert ["'repair'" in text for text in node.ran] == [True, True]


def test_with_one_replica_the_table_and_its_view_come_back_in_another_mode():
    node = Node(ONE_REPLICA)
    [warning] = table_state.put_back(node, NAME, OWED)
    assert "one replica" in warning
    assert node.ran == ["""ALTER TABLE "ks"."t" WITH tombstone_gc = {'mode': 'timeout'}""", VIEW]


def test_any_other_refusal_stops_the_restore():
    with pytest.raises(CqlRefusedError):
        table_state.put_back(Node("no ALTER permission"), NAME, OWED)


def test_truncate_tells_the_server_how_long_it_may_take():
    node = Node()
    table_state.strip(node, table())
    assert node.ran[-1] == 'TRUNCATE "ks"."t" USING TIMEOUT 600s'
