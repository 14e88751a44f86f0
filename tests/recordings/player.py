"""Plays a script against a server, and writes down its answers in a form that repeats.

A script has one statement or REST call on each line, and an indented line continues it. `$now` is
the statement's timestamp, and `$100` is the numbers from 1 to 100. `UPLOAD` copies a snapshot to a
table's `upload/`, and `KEEP FILES` keeps one with the recording.
"""

import json
import re
import time
from collections import defaultdict
from collections.abc import Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import parse_qsl

import cassandra
from cassandra.cluster import EXEC_PROFILE_DEFAULT, NoHostAvailable
from cassandra.protocol import ErrorMessage
from cassandra.query import dict_factory
from cassandra.util import SortedSet
from tests.support.node import Node

KEYSPACE = "messina_recording"
SCRIPTS = {path.stem: path for path in sorted(Path(__file__).with_name("scripts").glob("*.cql"))}

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_TIME = re.compile(r"(?<![\w.])1[7-9]\d{11}(?:\d{3})?\b")
_POSITION = ("cdc$stream_id", "cdc$time", "cdc$batch_seq_no")
_LOG = "_scylla_cdc_log"
_UUID_EPOCH = 0x01B21DD213814000
_REFUSALS = (cassandra.DriverException, ErrorMessage, NoHostAvailable)


def steps_of(script):
    lines = re.sub(r"\n +", " ", SCRIPTS[script].read_text()).splitlines()
    return [line for line in lines if line and not line.startswith("--")]


def needs_a_node(script):
    return any(step.startswith("GET ") for step in steps_of(script))


@contextmanager
def empty_keyspace(lab):
    """Yield a session in the scripts' keyspace. Whatever has a name like its own is removed."""
    with lab.cql_cluster() as cluster:
        cluster.schema_metadata_enabled = False  # refreshing it slows each schema change
        session = cluster.connect()
        _remove_leftovers(lab, session)
        session.execute(
            f"CREATE KEYSPACE {KEYSPACE} WITH tablets = {{'enabled': false}}"
            " AND replication = {'class': 'NetworkTopologyStrategy', 'replication_factor': 1}"
        )
        session.set_keyspace(KEYSPACE)
        try:
            yield session
        finally:
            _remove_leftovers(lab, session)


def _remove_leftovers(lab, session):
    for name in (KEYSPACE, f"{KEYSPACE}_other"):
        session.execute(f"DROP KEYSPACE IF EXISTS {name}")
        if lab.has_node:
            Node(lab).call("DELETE", "/storage_service/snapshots", kn=name)
    for role, *_ in session.execute("LIST ROLES").all():
        if role.startswith(KEYSPACE):
            session.execute("DROP ROLE %s", [role])
    with suppress(ErrorMessage):  # the stand-in has none
        session.execute(f"DROP SERVICE LEVEL IF EXISTS {KEYSPACE}_level")


def _gist(message):
    """Its first sentence, without the server's files and clock."""
    return re.sub(r" /\S+| \(\d{4}/.*", "", message.partition(". ")[0]).strip()


class Player:
    def __init__(self, lab, session, script):
        self._node, self._session, self._script = Node(lab), session, script
        self._as_dicts = session.execution_profile_clone_update(
            session.get_execution_profile(EXEC_PROFILE_DEFAULT), row_factory=dict_factory
        )
        self._ids = {written: written for written in _UUID.findall(SCRIPTS[script].read_text())}
        self._written_ids = len(self._ids)
        self._seen = set()
        self.files = {}

    def play(self):
        return [{"run": step, **self.answer(step)} for step in steps_of(self._script)]

    def answer(self, step):
        match step.split():
            case [("GET" | "POST" | "DELETE") as method, target] if target.startswith("/"):
                return self._call(method, target)
            case ["UPLOAD", table, tag, "TO", keyspace, target]:
                upload = f"{self._directory(keyspace, target)}/upload"
                self._node.shell(
                    f"cp -p {self._directory(KEYSPACE, table)}/snapshots/{tag}/*-* {upload}"
                )
                return {}
            case ["KEEP", "FILES", table, tag]:
                listing = 'for file in *; do echo "$file" $(base64 --wrap=0 "$file"); done'
                kept = self._node.shell(
                    f"cd {self._directory(KEYSPACE, table)}/snapshots/{tag}; {listing}"
                )
                self.files = dict(line.partition(" ")[::2] for line in kept.stdout.splitlines())
                return {}
        return self._execute(step)

    def _execute(self, statement):
        now = _clear_of_a_whole_millisecond()
        self._session.cluster.timestamp_generator = self._session.timestamp_generator = lambda: now
        text = re.sub(r"\$now([+-]\d+)?", lambda at: str(now + int(at[1] or 0)), statement)
        text = re.sub(r"\(\$(\d+)\)", lambda up_to: str(tuple(range(1, int(up_to[1]) + 1))), text)
        try:
            rows = self._select(text)
        except _REFUSALS as error:
            message = re.sub(r'(?s).*?message="(.*)".*', r"\1", str(error))
            kind = "ServerError" if isinstance(error, NoHostAvailable) else type(error).__name__
            return {"refused": kind, "message": self._steady(_gist(message))}
        answer = {"rows": self._plain(rows)} if rows or text.startswith("SELECT") else {}
        is_a_write = text.startswith(("INSERT", "UPDATE", "DELETE", "BEGIN"))
        if is_a_write and (logged := self._newly_logged(now)):
            answer["logged"] = logged
        return answer

    def _select(self, text):
        return list(self._session.execute(text, execution_profile=self._as_dicts))

    def _newly_logged(self, now):
        """The rows that share a `cdc$time` stay together. `after` is in microseconds from `now`."""
        query = f"SELECT table_name FROM system_schema.tables WHERE keyspace_name = '{KEYSPACE}'"
        writes = defaultdict(list)
        for log in (
            row["table_name"] for row in self._select(query) if row["table_name"].endswith(_LOG)
        ):
            for row in self._select(f'SELECT * FROM "{log}"'):
                if (write := (log, row["cdc$stream_id"], row["cdc$time"])) not in self._seen:
                    writes[write].append({k: v for k, v in row.items() if k not in _POSITION})
        self._seen.update(writes)
        logged = []
        for (log, _, at), rows in writes.items():
            after = (at.time - _UUID_EPOCH) // 10 - now
            when = after if abs(after) < 10 else "the server's time"
            logged.append(
                {"table": log.removesuffix(_LOG), "after": when, "rows": self._plain(rows)}
            )
        return sorted(logged, key=lambda write: json.dumps(write, sort_keys=True))

    def _call(self, method, target):
        path, _, query = target.partition("?")
        status, body = self._node.request(method, path, **dict(parse_qsl(query)))
        if isinstance(body, list) and not path.endswith("host_id"):
            body = sorted((entry for entry in body if KEYSPACE in str(entry)), key=str)
        if status != 200:
            body["message"] = _gist(body["message"])
        text = re.sub(r"\b\d+(\.\d+){3}\b", "192.0.2.1", self._steady(json.dumps(body)))
        return {"status": status, "body": json.loads(text)}

    def _directory(self, keyspace, table):
        query = "SELECT id FROM system_schema.tables WHERE keyspace_name = %s AND table_name = %s"
        [(table_id,)] = self._session.execute(query, [keyspace, table])
        return f"{self._node.data_directory}/{keyspace}/{table}-{table_id.hex}"

    def _plain(self, value):
        """As YAML can hold it. A row leaves out its nulls."""
        if type(value) is dict:
            return {name: self._plain(cell) for name, cell in value.items() if cell is not None}
        if isinstance(value, Mapping):
            return [[self._plain(key), self._plain(part)] for key, part in value.items()]
        if isinstance(value, list | tuple | SortedSet):
            return [self._plain(part) for part in value]
        if value is None or isinstance(value, int):
            return value
        return f"0x{value.hex()}" if isinstance(value, bytes) else self._steady(str(value))

    def _steady(self, text):
        """Ids that the server made up are numbered, and its times are made one."""

        def number(found):
            serial = len(self._ids) - self._written_ids + 1
            return self._ids.setdefault(found[0], f"00000000-0000-0000-0000-{serial:012}")

        return _TIME.sub(lambda at: "17".ljust(len(at[0]), "0"), _UUID.sub(number, text))


def _clear_of_a_whole_millisecond():
    """The stand-in stamps a conditional write with one, which must not pass for our timestamp."""
    while not 50 < (now := time.time_ns() // 1000) % 1000 < 950:
        pass
    return now
