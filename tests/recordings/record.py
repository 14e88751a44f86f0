"""Record what a real server answers: `make record`, or `make record CLUSTER=FILE`.

`RELEASE/SCRIPT.yml` has the answers, and changes only when the server's behaviour does.
`RELEASE/SCRIPT.json` has the bytes of what the script left, for Messina's own readers.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import yaml
from tests.recordings.player import KEYSPACE, SCRIPTS, Player, empty_keyspace, needs_a_node
from tests.support.lab import GivenCluster, Lab

from messina.clients.scylla.cql import Cql
from messina.clients.scylla.raw import RawSession
from messina.config.settings import load

_OF_TABLES = ("tables", "columns", "types", "dropped_columns")
_OF_KEYSPACES = ("keyspaces", "scylla_keyspaces", "views", "indexes")
_OF_ROLES = ("roles", "role_members", "role_permissions", "role_attributes", "service_levels_v2")


def record(lab):
    if lab.server.is_standin:
        sys.exit("This is the stand-in. Start a lab with --packages, or name a CLUSTER.")
    folder = Path(__file__).with_name(".".join(map(str, lab.server.release)))
    folder.mkdir(exist_ok=True)
    for script in SCRIPTS:
        if needs_a_node(script) and not lab.has_node:
            print(f"Left out {script}, since the cluster's file has no `node`.")
            continue
        with empty_keyspace(lab) as session, Cql(load(lab.config).scylla) as cql:
            player = Player(lab, session, script)
            answers, left = (
                player.play(),
                what_is_left(cql, whole_schema=script in ("schema", "compact")),
            )
        text = yaml.safe_dump(
            answers, sort_keys=False, default_flow_style=None, width=200, allow_unicode=True
        )
        (folder / f"{script}.yml").write_text(text)
        lines = (
            f"{json.dumps(k)}: {json.dumps(v)}" for k, v in (left | {"files": player.files}).items()
        )
        (folder / f"{script}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
        print(f"Recorded {len(answers)} answers in {folder.name}/{script}.yml")


def what_is_left(cql, *, whole_schema):
    raw = RawSession(cql)

    def cells(query, *, only_ours=False):
        described = cql.session.prepare(query).result_metadata
        rows = [row for page in raw.prepare(query, 1000).pages([]) for row in page]
        return {
            "columns": {
                name: kind.cass_parameterized_type(full=True) for *_, name, kind in described
            },
            "rows": [
                [cell if cell is None else cell.hex() for cell in row]
                for row in rows
                if not only_ours or row[0].startswith(KEYSPACE.encode())
            ],
        }

    system = [f"system_schema.{name}" for name in _OF_TABLES]
    if whole_schema:
        system += [f"system_schema.{name}" for name in _OF_KEYSPACES]
        system += [f"system.{name}" for name in _OF_ROLES]
    left = {name: cells(f"SELECT * FROM {name}", only_ours=True) for name in system}
    query = "SELECT table_name FROM system_schema.tables WHERE keyspace_name = %s"
    for (name,) in cql.read_system(query, [KEYSPACE]):
        if name.endswith("_scylla_cdc_log"):
            left[f"{KEYSPACE}.{name}"] = cells(f'SELECT * FROM {KEYSPACE}."{name}"')
    if whole_schema:
        left["system.versions"] = cells("SELECT key, version FROM system.versions")
        rows = cql.read_system("DESCRIBE SCHEMA WITH INTERNALS")
        left["described"] = [row for row in rows if KEYSPACE in f"{row[0]}{row[2]}"]
    return left


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        given = os.environ.get("MESSINA_TEST_CLUSTER")
        record(GivenCluster(given, Path(scratch)) if given else Lab())
