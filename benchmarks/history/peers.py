"""dbt and dlt, each in its own environment and with the best settings found for it."""

import json
import os
import sys
from pathlib import Path
from typing import ClassVar

from psycopg.conninfo import conninfo_to_dict

from benchmarks.programs import Run, measure
from messina.clients.postgres.connection import Connection
from messina_lab import info
from messina_lab.programs import run
from messina_lab.state import Lab

_HERE = Path(__file__).parent
_ENVIRONMENTS = Path("build/peers").absolute()
SILENT = {
    "DO_NOT_TRACK": "1",
    "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
    "RUNTIME__DLTHUB_TELEMETRY": "false",
}


class Peer:
    name: ClassVar[str]
    history: ClassVar[str]
    valid_to: ClassVar[str]

    def __init__(self, lab: Lab, db: Connection, scratch: Path) -> None:
        self._db = db
        self._directory = scratch / self.name
        self._directory.mkdir()
        self._login = conninfo_to_dict(info.describe(lab)["postgres"]["dsn"])
        self._login["dbname"] = db.info.dbname
        self._programs = install(self.name)
        # As much as Messina's own sessions have, and more: the peers join whole tables.
        db.execute(f"ALTER DATABASE {db.info.dbname} SET work_mem = '256MB'")

    def load(self) -> Run:
        raise NotImplementedError


class Dbt(Peer):
    """The ledger has no column that tells when a row changed, which leaves the `check` strategy."""

    name, history, valid_to = "dbt", "dbt.ledger", "dbt_valid_to"

    def load(self) -> Run:
        if not (self._directory / "profiles.yml").exists():
            self._write_project()
        where = ("--project-dir", self._directory, "--profiles-dir", self._directory)
        quickly = ("--no-write-json", "--no-populate-cache", "--log-level-file", "none")
        env = SILENT | {"DBT_ENV_SECRET_PASSWORD": str(self._login["password"])}
        done = measure(self._programs / "dbt", "snapshot", *where, *quickly, env=env)
        self._db.execute(f"CREATE INDEX IF NOT EXISTS by_id ON {self.history} (dbt_scd_id)")
        return done

    def _write_project(self) -> None:
        output = {key: self._login[key] for key in ("host", "user", "dbname")}
        output |= {"type": "postgres", "port": 5432, "schema": "dbt"}
        output["password"] = "{{ env_var('DBT_ENV_SECRET_PASSWORD') }}"
        config = {
            "unique_key": ["user_id", "seq"],
            "strategy": "check",
            "check_cols": ["asset", "avail", "frozen", "created_at"],
            "hard_deletes": "invalidate",
        }
        files = {
            "profiles.yml": {"bench": {"target": "lab", "outputs": {"lab": output}}},
            "dbt_project.yml": {"name": "bench", "profile": "bench"},
            "snapshots/ledger.yml": {
                "sources": [{"name": "public", "tables": [{"name": "plain"}]}],
                "snapshots": [
                    {"name": "ledger", "relation": "source('public', 'plain')", "config": config}
                ],
            },
        }
        (self._directory / "snapshots").mkdir()
        for name, content in files.items():
            (self._directory / name).write_text(json.dumps(content))


class Dlt(Peer):
    name, history, valid_to = "dlt", "dlt.hashed", "_dlt_valid_to"

    def load(self) -> Run:
        # PostgreSQL hashes rows far sooner than dlt would.
        self._db.execute("""CREATE OR REPLACE VIEW hashed AS
            SELECT user_id, seq, asset, avail::numeric(18, 4), frozen::numeric(18, 4),
                created_at AT TIME ZONE 'UTC' AS created_at, md5(plain::text) AS row_hash
            FROM plain""")
        url = "postgresql://{user}:{password}@{host}/{dbname}".format_map(self._login)
        env = SILENT | {"DATABASE_URL": url, "DLT_DATA_DIR": str(self._directory)}
        return measure(self._programs / "python", "-I", _HERE / "dlt_load.py", env=env)


def install(name: str) -> Path:
    environment, python = _ENVIRONMENTS / name, os.path.realpath(sys.executable)
    run(sys.executable, "-m", "uv", "venv", "--allow-existing", "--python", python, environment)
    run(
        *(sys.executable, "-m", "pip", "--python", environment / "bin/python", "install"),
        *("--quiet", "--require-hashes", "--requirement", _HERE / f"{name}.lock"),
        timeout=900,
    )
    return environment / "bin"
