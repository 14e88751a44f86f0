"""A user's server may have defaults that ours has not."""

from datetime import UTC, datetime, timedelta

import pytest
from psycopg.conninfo import make_conninfo

from messina.clients.postgres.connection import connect, value
from messina.config.services import PostgresSettings


@pytest.mark.parametrize(
    ("default", "query", "expected"),
    [
        ("extra_float_digits=0", "to_json(1000002::real)", 1000002),
        ("datestyle=German", "timestamptz 'epoch'", datetime(1970, 1, 1, tzinfo=UTC)),
        ("intervalstyle=iso_8601", "interval '1 hour'", timedelta(hours=1)),
        ("bytea_output=escape", "'a'::bytea::text", r"\x61"),
        ("standard_conforming_strings=off", r"'1' ~ '\d'", True),
        (
            "default_transaction_isolation=serializable",
            "current_setting('transaction_isolation')",
            "read committed",
        ),
        ("synchronous_commit=off", "current_setting('synchronous_commit')", "local"),
        ("synchronous_commit=on", "current_setting('synchronous_commit')", "on"),
    ],
)
def test_a_session_does_not_depend_on_the_servers_defaults(server, default, query, expected):
    dsn = make_conninfo(server, options=f"-c {default}")
    with connect(PostgresSettings(dsn=dsn)) as db:
        assert value(db, f"SELECT {query}") == expected
