"""One node's REST API, which listens on that node's loopback."""

import socket
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

import httpx

from messina.core.errors import MessinaError, UnavailableError
from messina.core.waiting import attempts
from messina.model.names import TableName

_CONNECT_SECONDS = 5
_REQUEST_SECONDS = 60
SNAPSHOT_SECONDS = 900  # it flushes first
_BALANCER_SECONDS = 30  # the switch is set at once, and the answer awaits the moving tablets
_SERVICE = "/storage_service"
_LOG_HINT = "`journalctl -u scylla-server` on that node has the details."


class RestRefusedError(MessinaError):
    """The node answered with an error."""


class SnapshotExistsError(RestRefusedError):
    """The tag is taken in that keyspace."""


class Rest:
    def __init__(self, url: str) -> None:
        self._url = url
        # A proxy named in the environment cannot reach this host's loopback. Loading the
        # system's certificates would take longer than most calls.
        self._client = httpx.Client(base_url=url, trust_env=False, verify=url.startswith("https:"))

    def close(self) -> None:
        self._client.close()

    def host_id(self) -> str:
        return str(self._call("GET", f"{_SERVICE}/hostid/local"))

    def version(self) -> str:
        return str(self._call("GET", f"{_SERVICE}/scylla_release_version"))

    def members(self) -> dict[str, str]:
        """The address of each node that owns data, by host id."""
        return {pair["value"]: pair["key"] for pair in self._call("GET", f"{_SERVICE}/host_id")}

    def member_at(self, name: str) -> tuple[str, str] | None:
        """The host id and address of a node that an inventory may know by a DNS name."""
        try:
            wanted = {name, *(entry[4][0] for entry in socket.getaddrinfo(name, None))}
        except OSError as error:
            raise MessinaError(
                f"Cannot look up {name}: {error}", "Set that host's messina_address to its IP."
            ) from error
        return next(((i, at) for i, at in self.members().items() if at in wanted), None)

    def down_addresses(self) -> list[str]:
        return list(self._call("GET", "/gossiper/endpoint/down/"))

    def down_members(self) -> list[str]:
        """Gossip also remembers a removed node as down, for days."""
        return sorted(set(self.down_addresses()) & set(self.members().values()))

    def tablet_keyspaces(self) -> list[str]:
        return list(self._call("GET", f"{_SERVICE}/keyspaces", replication="tablets"))

    def vnode_keyspaces(self) -> list[str]:
        """Less those that each node keeps for itself."""
        path = f"{_SERVICE}/keyspaces"
        return list(self._call("GET", path, type="non_local_strategy", replication="vnodes"))

    def tables(self) -> list[TableName]:
        return sorted(
            (TableName(t["ks"], t["cf"]) for t in self._call("GET", "/column_family/")), key=str
        )

    def operation_mode(self) -> str:
        return str(self._call("GET", f"{_SERVICE}/operation_mode"))

    def serves_clients(self) -> bool:
        return bool(self._call("GET", f"{_SERVICE}/native_transport"))

    def clean_up(self, keyspace: str, seconds: float) -> None:
        """Delete the rows of a vnode keyspace that this node no longer owns."""
        if status := self._call("POST", f"{_SERVICE}/keyspace_cleanup/{quote(keyspace)}", seconds):
            raise MessinaError(f"The cleanup of {keyspace} ended with status {status}", _LOG_HINT)

    def decommission(self, seconds: float) -> None:
        self._call("POST", f"{_SERVICE}/decommission", seconds)

    def remove_dead_node(self, host_id: str, seconds: float) -> None:
        self._call("POST", f"{_SERVICE}/remove_node", seconds, host_id=host_id)

    def write_count(self, table: TableName) -> int:
        """The writes that this node has applied to the table since it started."""
        name = quote(f"{table.keyspace}:{table.table}", safe=":")
        return int(self._call("GET", f"/column_family/metrics/write/{name}"))

    def set_balancing(self, *, enabled: bool) -> None:
        self._call("POST", f"{_SERVICE}/tablets/balancing", _BALANCER_SECONDS, enabled=enabled)

    def snapshots(self) -> dict[str, set[TableName]]:
        """The tables under each tag."""
        found: dict[str, set[TableName]] = {}
        for entry in self._call("GET", f"{_SERVICE}/snapshots", SNAPSHOT_SECONDS):
            tables = (TableName(part["ks"], part["cf"]) for part in entry["value"])
            found.setdefault(entry["key"], set()).update(tables)
        return found

    def flush(self, keyspace: str) -> None:
        self._call("POST", f"{_SERVICE}/keyspace_flush/{quote(keyspace)}", SNAPSHOT_SECONDS)

    def drain(self, seconds: float) -> None:
        """Flush everything and stop serving, until the next start."""
        self._call("POST", f"{_SERVICE}/drain", seconds)

    def take_snapshot(self, tag: str, keyspace: str, tables: Sequence[str]) -> None:
        path = f"{_SERVICE}/snapshots"
        try:
            self._call("POST", path, SNAPSHOT_SECONDS, tag=tag, kn=keyspace, cf=",".join(tables))
        except RestRefusedError as error:
            if "already exists" in error.cause:
                raise SnapshotExistsError(error.cause, "Choose another tag.") from error
            raise

    def clear_snapshot(self, tag: str, keyspace: str = "", table: str = "") -> None:
        """From 2026.2, ScyllaDB looks a named table up, so leave out one that may be dropped."""
        if not tag.strip():
            raise MessinaError(
                "Refusing to clear a snapshot with an empty tag: ScyllaDB would delete them all",
                "Name the snapshot.",
            )
        scope = {key: name for key, name in (("kn", keyspace), ("cf", table)) if name}
        self._call("DELETE", f"{_SERVICE}/snapshots", SNAPSHOT_SECONDS, tag=tag, **scope)

    def load_and_stream(self, table: TableName, seconds: float, *, primary_only: bool) -> None:
        """Load what is in the table's `upload/`, after any load that is still running."""
        path = f"{_SERVICE}/sstables/{quote(table.keyspace)}"
        options = {"load_and_stream": True, "primary_replica_only": primary_only}
        for _ in attempts(seconds, 1):
            try:
                self._call("POST", path, seconds, cf=table.table, **options)
            except RestRefusedError as error:
                if "Already loading" not in error.cause:
                    raise
            else:
                return
        raise MessinaError("An earlier load of SSTables has not ended", _LOG_HINT)

    def compact(self, table: TableName, seconds: float) -> None:
        """Merge all of this node's SSTables of a table."""
        path = f"{_SERVICE}/keyspace_compaction/{quote(table.keyspace)}"
        self._call("POST", path, seconds, cf=table.table)

    def repair_primary_ranges(self, table: TableName, seconds: float) -> None:
        """Repair this node's part of a table."""
        path = f"{_SERVICE}/repair_async/{quote(table.keyspace)}"
        repair = self._call("POST", path, primaryRange=True, columnFamilies=table.table)
        for _ in attempts(seconds, 0.5):
            if (state := self._call("GET", path, id=repair)) != "RUNNING":
                break
        if state != "SUCCESSFUL":
            raise MessinaError(f"The repair of {table} did not succeed: it is {state}", _LOG_HINT)

    def repair_tablets(self, table: TableName, seconds: float, *, full: bool = False) -> None:
        """Repair the whole of a tablet table, after any repair of it that is still running.

        Unless it is `full`, a release that repairs incrementally skips what it has repaired before.
        """
        # In one call: ScyllaDB forgets a task that has ended, and then refuses to wait for it.
        options = {"ks": table.keyspace, "table": table.table, "tokens": "all"}
        options |= {"incremental_mode": "full"} if full else {}
        path = f"{_SERVICE}/tablets/repair"
        for _ in attempts(seconds, 5):
            try:
                self._call("POST", path, seconds, await_completion=True, **options)
            except RestRefusedError as error:
                if "already in repair" not in error.cause:
                    raise
            else:
                return
        raise MessinaError(f"An earlier repair of {table} has not ended", _LOG_HINT)

    def view_build_statuses(self, view: TableName) -> dict[str, str]:
        path = f"{_SERVICE}/view_build_statuses/{quote(view.keyspace)}/{quote(view.table)}"
        return {pair["key"]: pair["value"] for pair in self._call("GET", path)}

    def _call(
        self, method: str, path: str, seconds: float = _REQUEST_SECONDS, /, **query: Any
    ) -> Any:
        timeout = httpx.Timeout(seconds, connect=_CONNECT_SECONDS)
        try:
            reply = self._client.request(method, path, params=query, timeout=timeout)
        except httpx.HTTPError as error:
            raise UnavailableError(
                f"ScyllaDB's REST API at {self._url} did not answer: {error}",
                "Check `systemctl status scylla-server` on that node, and node.api_url.",
            ) from error
        try:
            body = reply.json() if reply.content.strip() else None
        except ValueError:
            raise RestRefusedError(
                f"{self._url}{path} answered {reply.status_code}, and not in JSON",
                "Check that node.api_url is ScyllaDB's REST API.",
            ) from None
        if not reply.is_success:
            message = body.get("message") if isinstance(body, dict) else reply.status_code
            raise RestRefusedError(f"ScyllaDB refused {method} {path}: {message}", _LOG_HINT)
        return body
