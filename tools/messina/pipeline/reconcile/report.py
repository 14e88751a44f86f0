"""What a reconciliation found, and what a repair did."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from messina.clients.postgres.connection import Connection
from messina.core.errors import ExitStatus
from messina.pipeline.reconcile import log
from messina.pipeline.reconcile.row_pairs import Finding

Values = dict[str, str | None]
"""By column, as text."""


@dataclass(frozen=True)
class Difference:
    finding: Finding
    static: bool
    key: Values
    columns: list[str]
    """Those that differ in a mismatch, which are then the only ones in `source` and `target`."""
    source: Values | None
    target: Values | None


@dataclass
class Repaired:
    table: str
    dry_run: bool = False
    inserted: int = 0
    updated: int = 0
    deleted: int = 0
    healed: int = 0
    """Entries whose rows were equal already."""
    skipped: int = 0
    """Entries whose rows had changed since they were logged. They stay open."""
    failed: int = 0
    refused: str | None = None
    inconclusive: str | None = None
    errors: list[str] = field(default_factory=list)
    """The first few causes of failure."""
    obstacles: list[str] = field(default_factory=list)
    """What the copy was known not to take, before the first write."""

    @property
    def exit_status(self) -> ExitStatus:
        to_do = self.dry_run and (self.inserted or self.updated or self.deleted)
        if self.refused or self.failed or to_do:
            return ExitStatus.DATA_PROBLEM
        return ExitStatus.INCONCLUSIVE if self.inconclusive or self.skipped else ExitStatus.OK


@dataclass
class Report:
    table: str
    target: str = ""
    scope: str = ""
    """Empty for the whole table."""
    id: str = ""
    """Of this attempt, in the evidence. One that resumes has the `run_id` of the one before."""
    run_id: int | None = None
    started_at: datetime | None = None
    ended_at: datetime | None = None
    operator: str = ""
    host: str = ""
    version: str = ""
    cluster: str = ""
    nodes: list[str] = field(default_factory=list)
    database: str = ""
    consistency: str = ""
    compared_columns: list[str] = field(default_factory=list)
    ignored_columns: list[str] = field(default_factory=list)
    soft_delete: str = ""
    """What marks a row as deleted, if the copy keeps such rows."""
    watermark: datetime | None = None
    """When the reading began. Another tool's table has none."""
    last_watermark: datetime | None = None
    resumed: bool = False
    seconds: float = 0
    rows_checked: int = 0
    """The source's, without static ones."""
    target_rows: int = 0
    missing: int = 0
    mismatch: int = 0
    extra: int = 0
    in_flight: int = 0
    """Rows that differed, and changed at the source before that could be confirmed."""
    healed: int = 0
    """Entries of earlier runs that this one closed."""
    columns: dict[str, int] = field(default_factory=dict)
    """How many mismatches each column is in."""
    examples: list[Difference] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    obstacles: list[str] = field(default_factory=list)
    """What would stop a repair."""
    inconclusive: str | None = None
    error: str | None = None
    """In a run on several tables, why this one could not be checked."""
    repair: Repaired | None = None

    @property
    def differences(self) -> int:
        return self.missing + self.mismatch + self.extra

    @property
    def exit_status(self) -> ExitStatus:
        if self.error:
            return ExitStatus.COULD_NOT_RUN
        if self.repair:
            return self.repair.exit_status
        if self.differences:
            return ExitStatus.DATA_PROBLEM
        return ExitStatus.INCONCLUSIVE if self.inconclusive else ExitStatus.OK

    @property
    def verdict(self) -> str:
        if self.error:
            return "could not be checked"
        return "differs" if self.differences else "inconclusive" if self.inconclusive else "equal"

    def count_findings(self, db: Connection) -> None:
        found = f"FROM {log.TABLE} WHERE confirmed_run = $1 GROUP BY 1"
        for finding, count in db.execute(
            f"SELECT discrepancy_type, count(*) {found}", [self.run_id]
        ):
            setattr(self, finding, count)
        by_column = f"SELECT unnest(columns), count(*) {found} ORDER BY 2 DESC, 1"
        self.columns = dict(db.execute(by_column, [self.run_id]).fetchall())

    def warn_of_an_empty_side(self) -> None:
        empty = "is empty in this part" if self.scope else "is empty"
        if self.extra and not self.rows_checked:
            self.warnings.append(
                f"The source {empty}. If it was truncated by mistake, do not repair: PostgreSQL"
                " may hold the only copy."
            )
        if self.missing and not self.target_rows:
            self.warnings.append(f"{self.target} {empty}.")


def differences(db: Connection, run_id: int | None, limit: int | None) -> Iterator[Difference]:
    """Take all of them before using `db` again."""

    def texts(column: str, which: str = "true") -> str:
        return f"(SELECT json_object_agg(key, value) FROM jsonb_each_text({column}) WHERE {which})"

    shown = "discrepancy_type <> 'mismatch' OR key = ANY (columns)"
    rows = db.cursor().stream(
        f"""SELECT discrepancy_type, is_static, {texts("primary_key_json")}, columns,
            {texts("scylla_value_json", shown)}, {texts("postgres_value_json", shown)}
        FROM {log.TABLE} WHERE confirmed_run = $1 ORDER BY id LIMIT $2""",
        [run_id, limit],
    )
    return (Difference(*row) for row in rows)
