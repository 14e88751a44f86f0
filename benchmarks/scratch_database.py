"""A PostgreSQL database that lasts for one benchmark."""

import json
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml
from psycopg.conninfo import make_conninfo

from messina.clients.postgres.connection import Connection, connect
from messina.config.services import PostgresSettings
from messina.pipeline.state import migrate
from messina_lab import info
from messina_lab.state import Lab


def administrator(lab: Lab, name: str = "messina") -> AbstractContextManager[Connection]:
    return connect(PostgresSettings(dsn=_dsn(lab, name)))


@contextmanager
def database(lab: Lab) -> Iterator[Connection]:
    with administrator(lab) as admin:
        admin.execute("DROP DATABASE IF EXISTS bench WITH (FORCE)")
        admin.execute("CREATE DATABASE bench")
        with administrator(lab, "bench") as db:
            migrate.migrate(db)
            yield db
        admin.execute("DROP DATABASE bench WITH (FORCE)")


@contextmanager
def config_for(lab: Lab, db: Connection, **changes: object) -> Iterator[Path]:
    """The controller's configuration, with that database in place of the pipeline's."""
    dsn = _dsn(lab, db.info.dbname)
    settings = yaml.safe_load(lab.config.read_text()) | {"postgres": {"dsn": dsn}} | changes
    with TemporaryDirectory() as scratch:
        (config := Path(scratch, "messina.yml")).write_text(json.dumps(settings))
        yield config


def _dsn(lab: Lab, name: str) -> str:
    return make_conninfo(info.describe(lab)["postgres"]["dsn"], dbname=name)
