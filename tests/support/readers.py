"""A database whose owner is no superuser, and readers who log in to it."""

from contextlib import contextmanager

import psycopg
from psycopg.conninfo import make_conninfo
from tests.support.promoting import HASH_KEY

from messina.clients.postgres.connection import connect
from messina.config.services import PostgresSettings
from messina.provision.readers import declared, grants, logins

PASSWORD = "it's a ﬁne \\ pässword"


class Estate:
    """As the role `postgres` leaves a server, with `keeper` as the pipeline's login."""

    def __init__(self, server, admin):
        self.admin, self.warnings = admin, []
        self.superuser_dsn = make_conninfo(server, dbname="estate")
        self.settings = PostgresSettings(dsn=self.dsn("keeper", "keeper"), hash_key=HASH_KEY)

    def dsn(self, user, password=PASSWORD):
        return make_conninfo(self.superuser_dsn, user=user, password=password)

    def log_in(self, user="analyst", password=PASSWORD):
        return psycopg.connect(self.dsn(user, password), autocommit=True)

    def ask(self, statement, *values, user="analyst"):
        with self.log_in(user) as db:
            return db.execute(statement, values or None).fetchall()

    def declare(self, *entries, check=False):
        """As site.yml does. Gives what changed."""
        readers = declared.read(entries)
        made = logins.ensure(self.admin, readers, check=check)
        with connect(self.settings) as db:
            return made, grants.ensure(db, readers, self.warnings.append, check=check)


def reader(*tables, name="analyst", **keys):
    return {"name": name, "password": PASSWORD, "clients": ["127.0.0.1"], "tables": tables} | keys


@contextmanager
def estate_on(server):
    with connect(PostgresSettings(dsn=server)) as admin:
        roles = "SELECT rolname FROM pg_roles"
        before = set(admin.execute(roles))
        admin.execute("CREATE ROLE keeper LOGIN PASSWORD 'keeper'")
        admin.execute("CREATE DATABASE estate OWNER keeper")
        admin.execute("REVOKE CONNECT ON DATABASE estate FROM PUBLIC")
        try:
            yield Estate(server, admin)
        finally:
            admin.execute("DROP DATABASE estate WITH (FORCE)")
            for (role,) in set(admin.execute(roles)) - before:
                admin.execute(f'DROP ROLE "{role}"')
