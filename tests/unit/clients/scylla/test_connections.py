"""Sessions connect through a firewall, and come back by themselves."""

import socket

import pytest
from cassandra import ConsistencyLevel
from cassandra.query import SimpleStatement
from tests.support.mock_node import mock_node

from messina.clients.scylla.cql import Cql, FallBack
from messina.clients.scylla.raw import RawSession
from messina.core.errors import MessinaError, UnavailableError
from messina.core.waiting import attempts

UNCHECKED = "Cannot achieve consistency level for cl QUORUM"


def test_every_shard_is_reached_through_the_usual_port():
    """A firewall often passes 9042 alone."""
    with (
        socket.create_server(("127.0.0.1", 0)) as unanswered,
        mock_node(shards=3, shard_port=unanswered.getsockname()[1]) as node,
        Cql(node.settings) as cql,
    ):
        RawSession(cql)
        [pool] = cql.session.get_pools()
        assert any(pool.open_count == 3 for _ in attempts(5))
        unanswered.setblocking(False)
        with pytest.raises(BlockingIOError):
            unanswered.accept()


def answers(cql):
    try:
        return bool(cql.execute("SELECT * FROM system.local", timeout=5))
    except MessinaError:
        return False


def test_a_session_returns_though_another_never_lost_its_connection():
    with mock_node() as node, Cql(node.settings) as cql:
        of_the_first_session = node.connections[-1]
        _other = RawSession(cql)
        node.hang_up([of_the_first_session])
        assert any(not answers(cql) for _ in attempts(5, 0.01))
        assert any(answers(cql) for _ in attempts(15))


def test_a_node_that_could_not_check_a_login_is_tried_again():
    with mock_node() as node, Cql(node.settings) as cql:
        node.login_error = UNCHECKED
        node.hang_up(node.connections)
        assert any(not answers(cql) and node.failed_logins > 4 for _ in attempts(15))
        node.login_error = None
        assert any(answers(cql) for _ in attempts(15))


def test_a_connection_that_was_half_made_is_closed():
    with mock_node() as node:
        node.login_error, node.logins_before_error = UNCHECKED, 1
        with pytest.raises(MessinaError) as _kept_from_the_collector:
            Cql(node.settings)
        assert any(all(c.fileno() < 0 for c in node.connections) for _ in attempts(5))


def test_a_read_falls_back_once_when_another_datacenter_is_cut_off():
    read = SimpleStatement("SELECT * FROM system.local", retry_policy=FallBack("LOCAL_QUORUM"))
    with mock_node() as node, Cql(node.settings) as cql:
        node.unavailable_at = {ConsistencyLevel.QUORUM}
        assert len(cql.execute(read)) == 1
        node.unavailable_at.add(ConsistencyLevel.LOCAL_QUORUM)
        with pytest.raises(UnavailableError):
            cql.execute(read)
