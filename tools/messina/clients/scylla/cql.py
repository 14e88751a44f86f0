"""The CQL connection."""

import atexit
import logging
import re
import ssl
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import cassandra
from cassandra.auth import PlainTextAuthProvider
from cassandra.cluster import EXEC_PROFILE_DEFAULT, Cluster, ExecutionProfile, NoHostAvailable
from cassandra.connection import ConnectionException
from cassandra.policies import (
    ConstantReconnectionPolicy,
    DCAwareRoundRobinPolicy,
    RetryPolicy,
    TokenAwarePolicy,
)
from cassandra.protocol import ErrorMessage, RequestValidationException
from cassandra.query import SimpleStatement, tuple_factory

from messina.clients.scylla import source_clock
from messina.config.services import ScyllaSettings
from messina.core.errors import MessinaError, UnavailableError

_CONNECT_SECONDS = 10
_REQUEST_SECONDS = 60
_PAGE_SECONDS = 20  # twice as long as ScyllaDB works on a page of a scan
_RECONNECT_SECONDS = 2
# A host that dies closes no connection, and the driver sends to it until a heartbeat fails.
_HEARTBEAT_SECONDS, _HEARTBEAT_ANSWER_SECONDS = 3, 10
# Any code but that for bad credentials, or that one with the reason why they could not be read.
_UNCHECKED = re.compile(r"code=(?!0100)|consistency level|timed out|Could not verify", re.I)
_NOT_TLS = re.compile(r"\[SSL(?!: UNEXPECTED_EOF)")  # a node that is stopping ends a handshake too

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
            "For a table in messina_tables, run site.yml --tags tables. The pipeline's login reads"
            " no others, so run anything else on a node or the controller.",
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
        why = _by_node(causes) or error
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            raise UnavailableError(
                f"ScyllaDB's certificate was refused: {why}",
                "Check scylla.ca, and that the certificate names the node's IP address.",
            ) from error
        if _NOT_TLS.search(str(why)):
            raise UnavailableError(
                f"ScyllaDB did not answer in TLS: {why}",
                "Switch on its client_encryption_options. To send the password as plain text, say"
                " `tls: false` in `scylla` or messina_outside_scylla, or give --no-cql-tls.",
            ) from error
        raise UnavailableError(
            f"ScyllaDB did not answer: {why}",
            "Check `systemctl status scylla-server` on the nodes, and the network to them.",
        ) from error


def _is_refused_login(cause: object) -> bool:
    """The driver calls every error in a login a failed one, even that of a node in trouble."""
    return isinstance(cause, cassandra.AuthenticationFailed) and not _UNCHECKED.search(str(cause))


def _by_node(causes: dict[object, object]) -> str:
    """The driver's own text is a Python dictionary, with each address in it twice."""
    return "; ".join(
        f"{node}: {str(cause).rpartition('Last error: ')[2] or type(cause).__name__}"
        for node, cause in causes.items()
    )


def _tls(settings: ScyllaSettings) -> ssl.SSLContext | None:
    if not settings.uses_tls:
        return None
    try:
        context = ssl.create_default_context(cafile=settings.ca)
    except OSError as error:
        raise MessinaError(
            f"Cannot read the certificates in {settings.ca}: {error}", "Check scylla.ca."
        ) from error
    context.check_hostname = settings.check_hostname
    return context


class _PersistentCluster(Cluster):  # type: ignore[misc]
    """The driver gives a node up for good in two ways, and a service would never recover."""

    # While one session still reaches a node, the driver would not reconnect another that lost it.
    # So one broken connection now closes them all to that node, for _RECONNECT_SECONDS.
    _discount_down_events = False

    def _make_connection_factory(self, *arguments: Any, **named: Any) -> Callable[[], Any]:
        """It stops trying a node after one failed login, even if the node was only starting."""
        connect = super()._make_connection_factory(*arguments, **named)

        def try_to_connect() -> Any:
            try:
                return connect()
            except cassandra.AuthenticationFailed as error:
                raise ConnectionException(str(error)) from error

        return try_to_connect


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
                settings.hosts,
                port=settings.port,
                auth_provider=login,
                ssl_context=_tls(settings),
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
            except BaseException:
                self.cluster.shutdown()  # or each try would leave threads and a connection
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
