"""A keyspace and a PostgreSQL database of a test's own, with no Kafka between them."""

import itertools
import json
import subprocess
from contextlib import contextmanager

import psycopg
from cassandra.concurrent import execute_concurrent_with_args

from messina.core.waiting import attempts

_numbers = itertools.count()


def findings(report):
    found = [(e["finding"], e["key"], e["columns"]) for e in report["examples"]]
    return sorted(found, key=lambda finding: (finding[0], sorted(finding[1].items())))


def counts(report):
    return [report[count] for count in ("rows_checked", "missing", "mismatch", "extra")]


def until(condition, seconds=60):
    for _ in attempts(seconds, interval=0.02):
        if found := condition():
            return found
    raise AssertionError(f"It did not happen in {seconds} s")


@contextmanager
def running(lab, *words, env=None):
    """`messina` in the background. It is killed at the end, if it has not ended."""
    environment = lab.env | (env or {})
    command = ["messina", *map(str, words)]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


class Tables:
    def __init__(self, lab, cql, dsn):
        self.lab, self.cql, self.dsn = lab, cql, dsn
        self.db = psycopg.connect(dsn, autocommit=True, connect_timeout=30)

    def new_source(self, definition):
        name = f"{self.cql.keyspace}.t{next(_numbers)}"
        self.cql.execute(f"CREATE TABLE {name} {definition}")
        return name

    def insert(self, name, columns, rows):
        marks = ", ".join("?" * len(columns.split(",")))
        insert = self.cql.prepare(f"INSERT INTO {name} ({columns}) VALUES ({marks})")
        execute_concurrent_with_args(self.cql, insert, rows, 32)

    def sql(self, statement, *values):
        result = self.db.execute(statement, values or None)
        return None if result.description is None else result.fetchall()

    def pair(self, in_cql, in_sql, columns, source_rows, target_rows=None):
        pair = Pair(self, self.new_source(in_cql))
        if source_rows:
            self.insert(pair.source, columns, source_rows)
        self.sql(f"CREATE TABLE {pair.target} {in_sql}")
        with self.db.cursor().copy(f"COPY {pair.target} FROM STDIN") as copy:
            for row in source_rows if target_rows is None else target_rows:
                copy.write_row(row)
        return pair


class Pair:
    """A source table, and one that stands for another tool's. The commands get no inventory."""

    def __init__(self, tables, source):
        self.tables, self.source = tables, source
        self.target = f"public.{source.partition('.')[2]}"
        login = psycopg.conninfo.conninfo_to_dict(tables.dsn)
        cql = tables.lab.info["cql"]
        self.env = {
            "MESSINA_CONFIG": "/nonexistent",
            "MESSINA_CQL_PASSWORD": cql["password"],
            "PGPASSWORD": login.pop("password"),
        }
        self._address = [
            *("--against", self.target, "--postgres", psycopg.conninfo.make_conninfo(**login)),
            *("--cql", f"{cql['hosts'][0]}:{cql['port']}", "--cql-user", cql["user"]),
            *(("--cql-ca", cql["ca"]) if cql["ca"] else ("--no-cql-tls",)),
        ]

    def words(self, command, *options):
        settle = ["--settle", "0s"] if command == "reconcile" and "--settle" not in options else []
        return [command, self.source, *self._address, *settle, *options]

    def text(self, command, *options, env=None):
        words = self.words(command, *options)
        done = self.tables.lab.messina(*words, env=self.env | (env or {}), check=False)
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def run(self, command, *options, env=None):
        done = self.text(command, "--json", *options, env=env)
        return done.returncode, json.loads(done.stdout)

    def reconcile(self, *options, env=None):
        return self.run("reconcile", *options, env=env)

    def start(self, command, *options):
        return running(self.tables.lab, *self.words(command, "--json", *options), env=self.env)

    def cql(self, statement):
        return self.tables.cql.execute(statement.replace("{t}", self.source))

    def sql(self, statement, *values):
        """`{t}` is the target, and `{name}` the source's name as a literal."""
        statement = statement.replace("{name}", f"'{self.source}'")
        return self.tables.sql(statement.replace("{t}", self.target), *values)

    def rows(self):
        return self.sql("SELECT * FROM {t} ORDER BY 1")
