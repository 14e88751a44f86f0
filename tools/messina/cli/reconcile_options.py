"""The options of `reconcile` and `repair`, and what they come to."""

import os
import re
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from messina.cli.common import config_path, load_settings
from messina.cli.table_options import seconds
from messina.core.errors import MessinaError

if TYPE_CHECKING:
    from messina.config.settings import Settings
    from messina.pipeline.reconcile.foreign import Against
    from messina.pipeline.reconcile.scope import Scope

_PASSWORD_VARIABLE = "MESSINA_CQL_PASSWORD"


class Consistency(str, Enum):
    ONE = "ONE"
    LOCAL_ONE = "LOCAL_ONE"
    LOCAL_QUORUM = "LOCAL_QUORUM"
    QUORUM = "QUORUM"
    ALL = "ALL"


def _option(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, show_default=False)


Keys = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="COLUMN=VALUE",
        help="Only these partitions or rows. Repeat a column to begin the next key.",
    ),
]
TokenRange = Annotated[str | None, _option("FIRST:LAST", "Only these tokens, both included.")]
Sample = Annotated[str | None, _option("SHARE", "Only a random share of the tokens, as 1%.")]
Shard = Annotated[str | None, _option("I/N", "Only the Ith of N parts, counting from 1.")]
Rate = Annotated[int | None, typer.Option(min=1, help="The most rows to read in a second.")]
Level = Annotated[
    Consistency, typer.Option(case_sensitive=False, help="The scan's consistency level.")
]
MaxDelete = Annotated[
    str | None, _option("SHARE", "How much of a table a repair may delete. Default: 10%.")
]
AgainstTable = Annotated[
    str | None,
    _option("SCHEMA.TABLE", "Compare with this PostgreSQL table, which another tool fills."),
]
Settle = Annotated[
    str | None,
    _option("DURATION", "With --against: the longest that the other tool lags. Default: 30s."),
]
Map = Annotated[
    list[str] | None,
    _option(
        "COLUMN=NAME",
        "With --against: a source column, and its name in the PostgreSQL table.",
        "--map",
    ),
]
Ignore = Annotated[
    list[str] | None,
    _option("COLUMN", "With --against: a source column that the PostgreSQL table does not have."),
]
SoftDelete = Annotated[
    str | None,
    _option(
        "COLUMN[=DELETED,LIVE]",
        "With --against: the column that marks deleted rows, or `none`. Default: as in the last"
        " run, or guessed from the columns' names.",
    ),
]
CqlAddress = Annotated[
    str | None, _option("HOST,...[:PORT]", "ScyllaDB's nodes, in place of the configured ones.")
]
CqlUser = Annotated[
    str | None, _option("NAME", f"ScyllaDB's login. Its password is ${_PASSWORD_VARIABLE}.")
]
CqlCa = Annotated[Path | None, _option("FILE", "Trust these certificates, and not the system's.")]
CqlTls = Annotated[
    bool | None,
    typer.Option(help="Whether to use TLS. Default: with a login or a CA.", show_default=False),
]
Dsn = Annotated[
    str | None,
    _option("DSN", "PostgreSQL's address and login. Its password is $PGPASSWORD, or in ~/.pgpass."),
]


def share(given: str | None, option: str) -> float | None:
    if given is None:
        return None
    match = re.fullmatch(r"\s*(\d*\.?\d+)\s*(%?)\s*", given)
    # A bare 1 could mean one row, one in a hundred, or all.
    if match and (float(match[1]) <= 100 if match[2] else float(match[1]) < 1):
        return float(match[1]) / (100 if match[2] else 1)
    raise MessinaError(f"{option} {given} is not a share", "Give a percentage from 0% to 100%.")


def scope(
    keys: list[str] | None, tokens: str | None, sample: str | None, shard: str | None
) -> "Scope":
    from messina.pipeline.reconcile.scope import Scope

    given: dict[str, Any] = {
        "token_range": _two_numbers(tokens, ":", "--token-range", "FIRST:LAST"),
        "sample": share(sample, "--sample"),
        "shard": _two_numbers(shard, "/", "--shard", "2/4"),
    }
    return Scope(keys or (), **{name: value for name, value in given.items() if value is not None})


def _two_numbers(given: str | None, between: str, option: str, form: str) -> tuple[int, int] | None:
    if given is None:
        return None
    if not (match := re.fullmatch(rf"\s*(-?\d+)\s*{between}\s*(-?\d+)\s*", given)):
        raise MessinaError(f"{option} {given} is not two whole numbers", f"Write it as {form}.")
    return int(match[1]), int(match[2])


def against(
    relation: str | None,
    settle: str | None,
    mapped: list[str] | None,
    ignored: list[str] | None,
    soft_delete: str | None,
) -> "Against | None":
    from messina.model.key_text import split_pair
    from messina.pipeline.reconcile.foreign import Against

    if relation is None:
        if settle or mapped or ignored or soft_delete:
            raise MessinaError(
                "--settle, --map, --ignore and --soft-delete are for another tool's table",
                "Name that table with --against SCHEMA.TABLE.",
            )
        return None
    columns: dict[str, str | None] = dict.fromkeys(ignored or ())
    for pair in mapped or ():
        column, _, name = (part.strip() for part in split_pair(pair))
        if not (column and name) or column in columns:
            raise MessinaError(
                f"--map {pair} cannot be used", "Write COLUMN=NAME, once for each column."
            )
        columns[column] = name
    return Against(relation, seconds(settle or "30s"), columns, soft_delete)


def settings(
    config: Path | None,
    cql: str | None,
    user: str | None,
    ca: Path | None,
    dsn: str | None,
    *,
    tls: bool | None = None,
) -> "Settings":
    """With both addresses, no configuration file is needed."""
    from messina.config.settings import Settings, parse

    if not cql and (user or ca or tls is not None):
        raise MessinaError("--cql-user, --cql-ca and --no-cql-tls go with --cql", "Add --cql HOST.")
    scylla = cql and _scylla(cql, user, ca) | {"tls": tls}
    sections = {"scylla": scylla, "postgres": dsn and _postgres(dsn)}
    given = parse(Settings, {name: s for name, s in sections.items() if s}, "The command line")
    if cql and dsn and config is None:
        return given
    if (cql or dsn) and config is None and not os.access(config_path(None), os.R_OK):
        raise MessinaError(
            f"Only one of --cql and --postgres is given, and {config_path(None)} cannot be read",
            "Give both options, or name a configuration file with --config.",
        )
    changes = {name: getattr(given, name) for name in given.model_fields_set}
    return load_settings(config).model_copy(update=changes)


def _scylla(address: str, user: str | None, ca: Path | None) -> dict[str, object]:
    hosts, ports = [], set()
    for part in address.split(","):
        match = re.fullmatch(r"\s*(?:\[(.+)\]|([^:\s]+))(?::(\d+))?\s*", part)
        hosts.append((match[1] or match[2]) if match else part.strip())  # a bare IPv6 address
        ports |= {int(match[3])} if match and match[3] else set()
    if len(ports) > 1 or not all(hosts):
        raise MessinaError(
            f"--cql {address} is not a list of hosts that share one port", "Write db1,db2:9042."
        )
    if user and _PASSWORD_VARIABLE not in os.environ:
        raise MessinaError(
            f"{user} needs a password", f"Export the password as {_PASSWORD_VARIABLE}."
        )
    if ca and not os.access(ca, os.R_OK):
        raise MessinaError(f"Cannot read {ca}", "Correct --cql-ca.")
    password = {"env": _PASSWORD_VARIABLE} if user else None
    port = min(ports, default=9042)
    return {"hosts": hosts, "port": port, "user": user, "password": password, "ca": ca}


def _postgres(dsn: str) -> dict[str, object]:
    if re.search(r"\bpassword\s*=|://[^/@:]*:[^/]*@", dsn):
        raise MessinaError(
            "--postgres has a password, which every user of this machine can see",
            "Take the password out, and export it as PGPASSWORD.",
        )
    return {"dsn": dsn}
