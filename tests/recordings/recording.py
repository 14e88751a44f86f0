"""Reading what was recorded."""

import json
import re
from itertools import groupby
from pathlib import Path
from types import SimpleNamespace

import yaml
from cassandra.cqltypes import lookup_casstype
from tests.recordings.player import KEYSPACE

from messina.clients.scylla.schema import read_table
from messina.model.column_filter import ColumnFilter
from messina.model.names import TableName
from messina.pipeline.capture.log_rows import LogRows

RELEASES = sorted(
    tuple(map(int, folder.name.split("."))) for folder in Path(__file__).parent.glob("[0-9]*")
)
_SELECT = re.compile(r"SELECT (.+) FROM (\S+)(?: WHERE (.+?))?(?: LIMIT 1)?")


class Recording:
    """It also answers Messina's simple reads of the schema, in the place of a `Cql`."""

    cluster = SimpleNamespace(
        metadata=SimpleNamespace(token_map=SimpleNamespace(token_to_host_owner={}), all_hosts=list)
    )

    def __init__(self, release, script):
        path = Path(__file__).with_name(".".join(map(str, release))) / script
        self.steps = yaml.safe_load(path.with_suffix(".yml").read_text())
        self.left = json.loads(path.with_suffix(".json").read_text())

    def answer_to(self, step):
        """The last one, if it ran more than once."""
        return [answer for answer in self.steps if answer["run"] == step][-1]

    def rows(self, table):
        """Each as {column: bytes}."""
        found = self.left[table]
        cells = ([c if c is None else bytes.fromhex(c) for c in row] for row in found["rows"])
        return [dict(zip(found["columns"], row, strict=True)) for row in cells]

    def read_system(self, query, values=()):
        if query.startswith("DESCRIBE SCHEMA WITH INTERNALS"):
            return self.left["described"]
        selected, table, where = _SELECT.fullmatch(query).groups()
        wanted = dict(zip(re.findall(r"(\w+) = %s", where or ""), values, strict=True))
        types = {name: lookup_casstype(kind) for name, kind in self.left[table]["columns"].items()}

        def value(row, selector):
            if as_number := re.fullmatch(r"blobAsBigint\(timestampAsBlob\((\w+)\)\)", selector):
                return int.from_bytes(row[as_number[1]], "big")
            return types[selector].from_binary(row[selector], 4)

        return [
            tuple(value(row, selector) for selector in selected.split(", "))
            for row in self.rows(table)
            if all(value(row, column) == equal for column, equal in wanted.items())
        ]

    def events(self, name, excluded=()):
        """The table as Messina reads it, and the events that it makes of the recorded log."""
        whole = read_table(self, TableName(KEYSPACE, name))
        table = ColumnFilter(None, list(excluded), []).apply(whole)
        reader, events = LogRows(table), []
        log = self.rows(table.name.cdc_log.dotted)
        for (stream, _), rows in groupby(log, lambda row: (row["cdc$stream_id"], row["cdc$time"])):
            events += reader.events(stream, [tuple(map(row.get, reader.columns)) for row in rows])
        return table, sorted(events, key=lambda event: event["commit_timestamp"])
