"""A table's CDC options, and the streams that its log is divided into."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from messina.clients.scylla.cql import Cql, CqlRefusedError, translated_errors
from messina.clients.scylla.keyspaces import uses_tablets
from messina.clients.scylla.release import read_release
from messina.clients.scylla.schema import read_extensions, read_indexes
from messina.clients.scylla.timeuuid import last_before
from messina.core.errors import MessinaError, UnavailableError
from messina.model import clock
from messina.model.names import TableName
from messina.model.patterns import some_of

LEEWAY = 5 * clock.SECOND
"""How far ahead of its own clock a node takes a write to a table with CDC."""
_EPOCH = datetime(1970, 1, 1)  # noqa: DTZ001 - the driver's times are UTC without a zone
_OF_TABLE = "WHERE keyspace_name = %s AND table_name = %s"
_DAY = 86400
_GLANCE_SECONDS = 1
# A node that hears of a new generation late goes on writing to the streams of the last one.
_STRAGGLING = 60 * clock.SECOND


def read_cdc_options(cql: Cql, name: TableName) -> dict[str, str] | None:
    """None if CDC was never set on the table, or there is no such table."""
    return read_extensions(cql, name).get("cdc")


def logs_everything(options: Mapping[str, str]) -> bool:
    return options.get("enabled") == "true" and options.get("delta", "full") == "full"


def log_ttl(options: Mapping[str, str]) -> int:
    """In seconds; 0 is for ever."""
    return int(options.get("ttl", _DAY))


def set_cdc_options(cql: Cql, name: TableName, options: Mapping[str, str]) -> None:
    """Replace the options: those left out go back to their defaults."""
    cql.execute(f"ALTER TABLE {name.cql.replace('%', '%%')} WITH cdc = %s", (dict(options),))


def check_cdc_options(cql: Cql, name: TableName, options: Mapping[str, str]) -> None:
    """Refuse a change of options that ScyllaDB would, so that no other table is changed first."""
    if uses_tablets(cql, name.keyspace) and not (release := read_release(cql)).has_cdc_on_tablets:
        raise MessinaError(
            f"{name} has tablets, on which ScyllaDB {release} has no CDC",
            "Use `capture: compare`, a keyspace made with tablets = {'enabled': false}, or"
            " ScyllaDB 2025.4 or later.",
        )
    if 0 < log_ttl(options) < _DAY and has_vector_index(cql, name):
        raise MessinaError(
            f"{name} has a vector index, which needs a CDC log of at least a day",
            "Raise its log_ttl to 1d or more.",
        )


def has_vector_index(cql: Cql, name: TableName) -> bool:
    indexes = (index for index in read_indexes(cql, name.keyspace) if index.base == name)
    return any(index.options.get("class_name", "").lower() == "vector_index" for index in indexes)


def refused_writes(*names: TableName) -> str:
    """What to tell whoever is about to switch CDC on."""
    return (
        f"With CDC on, ScyllaDB refuses a write to {some_of(names)} that is stamped over 5 s"
        " ahead of its clock."
        " It also refuses one stamped before the last node joined or, on tablets, before"
        " CDC was switched on. If a writer sets such times with USING TIMESTAMP, use"
        " `capture: compare`."
    )


def after_every_write(cql: Cql, tables: Iterable[TableName]) -> int:
    """A time that no write so far is stamped after. It is the present, unless a log says not."""
    present = clock.now() + max(cql.clock.ahead(), 0)
    return present + LEEWAY * any(_may_have_write_after(cql, name, present) for name in tables)


def _may_have_write_after(cql: Cql, name: TableName, moment: int) -> bool:
    stamp = UUID(bytes=last_before(moment))
    query = f'SELECT "cdc$time" FROM {name.cdc_log.cql} WHERE "cdc$time" > {stamp}'
    try:
        with translated_errors():
            found = cql.session.execute(f"{query} LIMIT 1 ALLOW FILTERING", timeout=_GLANCE_SECONDS)
    except CqlRefusedError:  # it has no log
        return False
    except UnavailableError:
        return True
    return bool(found.current_rows or found.has_more_pages)


@dataclass(frozen=True)
class Generation:
    """The streams that take the writes stamped from `start` until just before `end`."""

    start: int
    end: int | None
    streams: tuple[bytes, ...]


class Generations:
    """Finds a table's streams, whether its keyspace has vnodes or tablets."""

    def __init__(self, cql: Cql, name: TableName) -> None:
        self._cql = cql
        self._name = name
        self._key = (name.keyspace, name.table)
        self.has_tablets = uses_tablets(cql, name.keyspace)
        self._spanned: list[int] = []
        self._streams: tuple[bytes, ...] = ()

    def at(self, moment: int) -> Generation:
        """The generation of a write stamped `moment`; the oldest, if that is before them all."""
        return self._spanning(moment, moment)

    def with_stragglers(self, moment: int) -> Generation:
        """The same, but the streams of any generation that has only just ended come first."""
        return self._spanning(moment - _STRAGGLING, moment)

    def between(self, start: int, end: int) -> tuple[bytes, ...]:
        """Every stream that may have a write stamped between these times."""
        return self._spanning(start - _STRAGGLING, end).streams

    def _spanning(self, since: int, moment: int) -> Generation:
        starts = self._starts()
        if not starts:
            raise MessinaError(
                f"ScyllaDB has published no CDC streams for {self._name}",
                "A new cluster needs about a minute; after that, check that every node is up.",
            )
        first, last = (max(bisect_right(starts, at) - 1, 0) for at in (since, moment))
        spanned = starts[first : last + 1]
        if spanned != self._spanned:
            self._streams = self._read_all(spanned)
            self._spanned = spanned
        end = starts[last + 1] if last + 1 < len(starts) else None
        return Generation(starts[last], end, self._streams)

    def _starts(self) -> list[int]:
        if self.has_tablets:
            rows = self._cql.read_system(
                f"SELECT timestamp FROM system.cdc_timestamps {_OF_TABLE}", self._key
            )
        else:
            rows = self._cql.read_shared(
                "SELECT time FROM system_distributed.cdc_generation_timestamps"
                " WHERE key = 'timestamps'"
            )
        return sorted((start - _EPOCH) // timedelta(microseconds=1) for (start,) in rows)

    def _read_all(self, starts: list[int]) -> tuple[bytes, ...]:
        each = [self._read_streams(start // 1000) for start in starts]
        if not each[-1]:  # an earlier one may have been purged
            raise MessinaError(
                f"A CDC generation of {self._name} lists no streams",
                "Check that every node is up.",
            )
        # A tablet that did not split or merge keeps its stream.
        return tuple(dict.fromkeys(stream for streams in each for stream in streams))

    def _read_streams(self, start_ms: int) -> list[bytes]:
        if self.has_tablets:
            rows = self._cql.read_system(
                f"SELECT stream_id FROM system.cdc_streams {_OF_TABLE}"
                " AND timestamp = %s AND stream_state = 0",
                (*self._key, start_ms),
            )
            streams = [stream for (stream,) in rows]
        else:
            rows = self._cql.read_shared(
                "SELECT streams FROM system_distributed.cdc_streams_descriptions_v2"
                " WHERE time = %s",
                (start_ms,),
            )
            streams = [stream for (vnode,) in rows for stream in vnode]
        return sorted(streams)
