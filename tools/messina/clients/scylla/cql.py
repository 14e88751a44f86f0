"""The CQL connection."""

import atexit
import logging
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import cassandra
from cassandra.auth import PlainTextAuthProvider
from cassandra.cluster import EXEC_PROFILE_DEFAULT, Cluster, ExecutionProfile, NoHostAvailable
from cassandra.connection import ConnectionException, DefaultEndPoint, DefaultEndPointFactory
from cassandra.policies import (
    ConstantReconnectionPolicy,
    DCAwareRoundRobinPolicy,
    RetryPolicy,
    TokenAwarePolicy,
)
from cassandra.protocol import ErrorMessage, RequestValidationException
from cassandra.query import SimpleStatement, tuple_factory

from messina.clients.scylla import source_clock, tls
from messina.config.services import ScyllaSettings
from messina.core.errors import SITE_TABLES, MessinaError, UnavailableError

_CONNECT_SECONDS = 10
_REQUEST_SECONDS = 60
_PAGE_SECONDS = 20  # twice as long as ScyllaDB works on a page of a scan
_RECONNECT_SECONDS = 2
# A host that dies closes no connection, and the driver sends to it until a heartbeat fails.
_HEARTBEAT_SECONDS, _HEARTBEAT_ANSWER_SECONDS = 3, 10
# Any code but that for bad credentials, or that one with the reason why they could not be read.
_UNCHECKED = re.compile(r"code=(?!0100)|consistency level|timed out|Could not verify", re.I)
_NOT_TLS = re.compile(r"\[SSL(?!: UNEXPECTED_EOF)")  # a node that is stopping ends a handshake too
_UNWELCOME = re.compile(r"ALERT_(\w*CERTIFICATE|UNKNOWN_CA|ACCESS_DENIED|HANDSHAKE_FAILURE)")
# In TLS 1.3 a node judges the client after the handshake, and its reason can be lost as it closes.
_HUNG_UP = re.compile(r"EOF|reset by peer|Broken pipe|closed")

# The driver logs a traceback for each failure that it also raises.
logging.getLogger("cassandra").setLevel(logging.CRITICAL)


@atexit.register
def _let_the_drivers_loop_end() -> None:
    """The driver's own exit hook, which runs next, can leave a timer on and wait 5 s for it."""
    with suppress(AttributeError):  # it has another event loop, or never started this one
        loop = getattr(sys.modules.get("cassandra.io.libevreactor"), "_global_loop")  # noqa: B009
        loop._shutdown = True
        loop.notify()
        loop._thread.join(0.2)


class CqlRefusedError(MessinaError):
    """ScyllaDB understood a statement and refused it."""


@contextmanager
def translated_errors() -> Iterator[None]:
    """Turn the driver's exceptions into ours."""
    try:
        yield
    except cassandra.RateLimitReached as error:  # which the driver files among the refusals
        raise UnavailableError(
            "ScyllaDB rejected a request over a table's per_partition_rate_limit",
            "Try again when that partition is quieter, or raise the limit.",
        ) from error
    except cassandra.Unauthorized as error:
        raise CqlRefusedError(
            f"ScyllaDB refused a statement: {error}",
            "Grant the login that permission, or run the command on a node or the controller,"
            " which log in as messina_scylla_admin_user. If the pipeline cannot read a table in"
            f" messina_tables, run {SITE_TABLES}.",
        ) from error
    except cassandra.UnresolvableContactPoints as error:
        raise UnavailableError(
            "None of ScyllaDB's host names has an address on this machine",
            "Check scylla.hosts (messina_outside_scylla.hosts in the inventory), and DNS.",
        ) from error
    except (cassandra.RequestValidationException, RequestValidationException) as error:
        raise CqlRefusedError(
            f"ScyllaDB refused a statement: {error}",
            "If the table has just been changed, try again.",
        ) from error
    except (cassandra.DriverException, NoHostAvailable, ConnectionException, ErrorMessage) as error:
        causes = getattr(error, "errors", None)
        if not isinstance(causes, dict):  # a list, if they were lost while it connected
            causes = dict.fromkeys(causes or (), "no connection")
        if any(map(_is_refused_login, causes.values())):
            raise MessinaError(
                "ScyllaDB refused the login", "Check scylla.user and scylla.password."
            ) from error
        raise _unanswered(str(_by_node(causes) or error), str(error)) from error


def _unanswered(why: str, whole: str) -> UnavailableError:
    if "CERTIFICATE_VERIFY_FAILED" in whole:
        return UnavailableError(
            f"ScyllaDB's certificate was refused: {why}",
            "The certificate must name the node's address or one of scylla.hosts. If it has"
            " another name, give that name as `server_name`."
            if tls.names_another(whole)
            else "Check scylla.ca, and that the certificate has not expired.",
        )
    if _UNWELCOME.search(why):
        return UnavailableError(
            f"ScyllaDB wants a client certificate that it trusts: {why}",
            "Give a current certificate as `client_certificate`, in `scylla` or"
            " messina_outside_scylla.",
        )
    if _NOT_TLS.search(why):
        return UnavailableError(
            f"ScyllaDB did not answer in TLS: {why}",
            "Check the port, and ScyllaDB's client_encryption_options. To send the password as"
            " plain text, say `tls: false` in `scylla` or messina_outside_scylla, or give"
            " --no-cql-tls.",
        )
    return UnavailableError(
        f"ScyllaDB did not answer: {why}",
        "The node closed the connection. It may be stopping, or may want another client"
        " certificate."
        if _HUNG_UP.search(why)
        else "Check that the nodes are up, and the network to them.",
    )


def _is_refused_login(cause: object) -> bool:
    """The driver calls every error in a login a failed one, even that of a node in trouble."""
    return isinstance(cause, cassandra.AuthenticationFailed) and not _UNCHECKED.search(str(cause))


def _by_node(causes: dict[object, object]) -> str:
    """The driver's own text is a Python dictionary, with each address in it twice."""
    return "; ".join(
        f"{node}: {str(cause).rpartition('Last error: ')[2] or type(cause).__name__}"
        for node, cause in causes.items()
    )


class _Places(DefaultEndPointFactory):  # type: ignore[misc]
    """Where to reach each node that the cluster tells of. A name is looked up at each use."""

    def __init__(self, settings: ScyllaSettings) -> None:
        super().__init__(settings.port)
        self._places = settings.places

    def create(self, row: dict[str, Any]) -> Any:
        advertised = super().create(row)
        place = self._places.get(str(row.get("host_id"))) or self._places.get(advertised.address)
        return DefaultEndPoint(*place) if place else advertised


class _PersistentCluster(Cluster):  # type: ignore[misc]
    """The driver gives a node up for good in two ways, and a service would never recover."""

    # While one session still reaches a node, the driver would not reconnect another that lost it.
    # So one broken connection now closes them all to that node, for _RECONNECT_SECONDS.
    _discount_down_events = False

    def __init__(self, names: tls.NodeNames, **options: Any) -> None:
        self._names = names
        super().__init__(**options)

    def connection_factory(self, endpoint: Any, *arguments: Any, **named: Any) -> Any:
        connect = partial(super().connection_factory, endpoint, *arguments, **named)
        return self._names.connect(endpoint, lambda options: connect(ssl_options=options))

    def _make_connection_factory(self, host: Any) -> Callable[[], Any]:
        """It stops trying a node after one failed login, even if the node was only starting."""

        def try_to_connect() -> Any:
            try:
                return self.connection_factory(host.endpoint)
            except cassandra.AuthenticationFailed as error:
                raise ConnectionException(str(error)) from error

        return try_to_connect


def _blame_what_is_advertised(cluster: Any, error: BaseException) -> None:
    """The driver leaves the host that it was given for the addresses that the nodes tell it."""
    nodes = {host.endpoint for host in cluster.metadata.all_hosts()}
    if (
        isinstance(error, NoHostAvailable)
        and nodes
        and nodes.isdisjoint(cluster.endpoints_resolved)
    ):
        raise UnavailableError(
            "ScyllaDB answered, but none of its nodes could be reached at its own address:"
            f" {', '.join(sorted(map(str, nodes)))}",
            "Open the network to those addresses, or say in `addresses` where each is reached."
            " Check `local_datacenter`, and that each certificate names its node.",
        ) from error


class FallBack(RetryPolicy):  # type: ignore[misc]
    """Repeats at a lower consistency level a read that too few replicas answered."""

    def __init__(self, level: str) -> None:
        self._level = cassandra.ConsistencyLevel.name_to_value[level]

    def on_unavailable(self, query: Any, consistency: int, *_: Any, **__: Any) -> tuple[int, Any]:
        return (self.RETHROW, None) if consistency == self._level else (self.RETRY, self._level)

    on_read_timeout = on_unavailable


class Cql:
    """A session that reads and writes at QUORUM, and returns rows as tuples."""

    def __init__(self, settings: ScyllaSettings) -> None:
        self.user, login = settings.user, None
        if settings.user:
            password = settings.password.reveal() if settings.password else ""
            login = PlainTextAuthProvider(settings.user, password)
        profile = ExecutionProfile(
            load_balancing_policy=TokenAwarePolicy(
                DCAwareRoundRobinPolicy(settings.local_datacenter or "")
            ),
            consistency_level=cassandra.ConsistencyLevel.QUORUM,
            request_timeout=_PAGE_SECONDS,
            row_factory=tuple_factory,
        )
        with translated_errors():
            self.cluster: Any = _PersistentCluster(
                tls.NodeNames(settings),
                contact_points=settings.contacts,
                port=settings.port,
                endpoint_factory=_Places(settings),
                auth_provider=login,
                ssl_context=tls.context(settings),
                protocol_version=4,
                connect_timeout=_CONNECT_SECONDS,
                control_connection_timeout=_CONNECT_SECONDS,
                idle_heartbeat_interval=_HEARTBEAT_SECONDS,
                idle_heartbeat_timeout=_HEARTBEAT_ANSWER_SECONDS,
                reconnection_policy=ConstantReconnectionPolicy(_RECONNECT_SECONDS, None),
                # Where a firewall drops that port, the driver waits for it once for each shard.
                shard_aware_options={"disable_shardaware_port": True},
                execution_profiles={EXEC_PROFILE_DEFAULT: profile},
            )
            try:
                # Otherwise a statement that names its node can come before that node's pool.
                self.session: Any = self.cluster.connect(wait_for_all_pools=True)
            except BaseException as error:
                self.cluster.shutdown()  # or each try would leave threads and a connection
                _blame_what_is_advertised(self.cluster, error)
                raise
        self.chosen_node: Any = None
        self.clock = source_clock.SourceClock(lambda: self.read_system(source_clock.QUERY)[0][0])

    def __enter__(self) -> "Cql":
        return self

    def __exit__(self, *_: object) -> None:
        self.cluster.shutdown()

    def execute(
        self,
        statement: Any,
        values: Sequence[Any] | None = None,
        timeout: float = _REQUEST_SECONDS,
        host: Any = None,
    ) -> list[Any]:
        """Run a statement and return all its rows. `values` fill its `%s` marks."""
        with translated_errors():
            return list(self.session.execute(statement, values, timeout=timeout, host=host))

    def execute_all(self, statements: Iterable[str]) -> list[Any]:
        """Run a few reads at once, and return the rows of them all."""
        with translated_errors():
            pending = [self.session.execute_async(s, timeout=_REQUEST_SECONDS) for s in statements]
            return [row for answer in pending for row in answer.result()]

    def read_system(self, statement: str, values: Sequence[Any] | None = None) -> list[Any]:
        """Read a table that each node keeps for itself, where a quorum means nothing.

        One node answers them all, so that no answer is older than the one before it.
        """
        return self.execute(_at_one(statement), values, _PAGE_SECONDS, self.system_node)

    @property
    def system_node(self) -> Any:
        """The driver's own, unless another was chosen because that one lagged."""
        chosen = self.chosen_node
        return chosen if chosen and chosen.is_up else self.cluster.get_control_connection_host()

    def ask_node(self, host: Any, statement: str, seconds: float) -> Callable[[], list[Any]]:
        """Begin a read of one of that node's own tables. Call the result for its rows."""
        with translated_errors():
            answer = self.session.execute_async(_at_one(statement), timeout=seconds, host=host)

        def rows() -> list[Any]:
            with translated_errors():
                return list(answer.result())

        return rows

    def read_shared(self, statement: str, values: Sequence[Any] | None = None) -> list[Any]:
        """Read from `system_distributed`. One node, or one datacenter, may lack its quorum."""
        if len(self.cluster.metadata.all_hosts()) == 1:
            return self.read_system(statement, values)
        return self.execute(SimpleStatement(statement, retry_policy=FallBack("ONE")), values)


def _at_one(statement: str) -> Any:
    return SimpleStatement(statement, consistency_level=cassandra.ConsistencyLevel.ONE)
