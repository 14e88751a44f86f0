"""DROP revokes a table's grants, so the pipeline could not follow one that is made again."""

import logging
from collections.abc import Sequence
from threading import Event as Flag
from threading import Thread
from time import sleep

from messina.clients.scylla import grants
from messina.clients.scylla.cql import Cql
from messina.clients.scylla.schema import SCHEMA_VERSION
from messina.config.live import LiveSettings
from messina.config.pipeline import TableSettings
from messina.config.services import ScyllaSettings
from messina.core.service import Job

_LOOK_SECONDS, _RETRY_SECONDS = 1, 5

_log = logging.getLogger(__name__)


def start(live: LiveSettings) -> None:
    """In a thread, until the process ends. A cluster that is not ours names no such role."""
    settings = live.current
    role = settings.node.pipeline_user if settings.node else None
    if role and (admin := settings.scylla):
        job = Job("keeping the pipeline's grants", retry_seconds=_RETRY_SECONDS)
        arguments = (lambda: _follow_the_schema(admin, role, live), Flag())
        Thread(target=job.repeat, args=arguments, daemon=True).start()


def _follow_the_schema(admin: ScyllaSettings, role: str, live: LiveSettings) -> float:
    if live.current.tables:
        with Cql(admin) as cql:
            seen = None
            while tables := live.current.tables:
                # Not at each look, since ScyllaDB writes each listing of grants to its audit log.
                if (state := (cql.read_system(SCHEMA_VERSION), tables)) != seen:
                    _grant_missing(cql, role, tables)
                    seen = state
                sleep(_LOOK_SECONDS)
    return _LOOK_SECONDS


def _grant_missing(cql: Cql, role: str, tables: Sequence[TableSettings]) -> None:
    needed = grants.needed(cql, tables)
    held = grants.held(cql, role, needed)
    for name in needed:
        if name.cql not in held:
            cql.execute(grants.grant(role, name.cql))
            _log.info("Let %s read %s again", role, name)
