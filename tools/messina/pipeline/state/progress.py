"""How far a table's replica has come, and waiting for it to come further."""

from collections.abc import Callable
from dataclasses import dataclass

from messina.clients.postgres.connection import Connection, value
from messina.core.errors import InconclusiveError
from messina.core.waiting import attempts
from messina.model import clock
from messina.model.audit import Asked, Audited
from messina.model.names import TableName
from messina.pipeline.schema import layout
from messina.pipeline.state import catalog, gaps, history, loads, problems

_NO_AUDIT = Asked()


@dataclass(frozen=True)
class Progress:
    watermark: int | None
    backfill_done: float
    """From 0 to 1, by token."""
    backfill_rows: int
    backfilling: bool
    observations_pending: bool
    """Rows that bypass the watermark, and are not in the replica yet: rechecks and dead letters."""
    set_aside: int
    paused: bool
    blocked: str | None
    diverted_until: int | None
    audited: Audited

    def has_reached(self, moment: int, audit: Asked = _NO_AUDIT) -> bool:
        if self.diverted_until is not None:
            return self.diverted_until > moment
        pending = self.backfilling or self.observations_pending
        pending |= self.audited.recent < audit.recent or self.audited.full < audit.full
        return not pending and self.watermark is not None and self.watermark > moment

    def describe(self) -> str:
        if self.backfilling:
            return f"the backfill is {self.backfill_done:.0%} done"
        if self.watermark is None:
            return "nothing has reached the replica yet"
        if self.observations_pending:
            return "rows read from the source are still being promoted"
        return f"the replica is {(clock.now() - self.watermark) / clock.SECOND:.0f} s behind"


def read(db: Connection, name: TableName, moment: int) -> Progress:
    """Rechecks count only if a write before `moment` caused them."""
    table = catalog.read(db, name).table
    rechecks = "".join(
        f" OR EXISTS (SELECT FROM {target.rechecks} WHERE due <= $2)"
        for target in layout.targets(table)
    )
    # One statement, so that no row slips from one of these places to the next unseen.
    rows = db.execute(
        f"""SELECT watermark,
            sum(coalesce(next_token::float8, last_token) - first_token) / 2 ^ 64,
            sum(rows_read)::bigint,
            count(next_token) > 0,
            EXISTS (
                SELECT FROM {layout.stage_table(table)}
                WHERE origin <> 'stream' OR commit_timestamp < least(watermark, $2::bigint)
            ) {rechecks}
                OR drift IS NULL AND CASE
                    WHEN {history.FILLING} THEN NOT {history.REFILL_SET_ASIDE}
                    ELSE known_from IS NULL OR {gaps.ANY_OPEN}
                END,
            (
                SELECT count(*) FROM cdc_metadata.quarantine
                WHERE table_name = $1 AND resolution IS NULL
            ),
            paused_at IS NOT NULL, coalesce(blocked, drift), diverted_until,
            audited_until, fully_audited_until
        FROM cdc_metadata.tables JOIN cdc_metadata.backfill_ranges USING (table_name)
        WHERE table_name = $1 GROUP BY tables.table_name""",
        [name.dotted, moment],
    ).fetchall()
    *facts, recent, full = rows[0]
    return Progress(*facts, audited=Audited(recent, full))  # type: ignore[misc]


def clock_lag(db: Connection) -> int:
    """How far this host's clock is behind PostgreSQL's. A wait by it would end that much early."""
    return max(clock.from_datetime(value(db, "SELECT clock_timestamp()")) - clock.now(), 0)


def wait(
    db: Connection,
    name: TableName,
    moment: int,
    seconds: float,
    watch: Callable[[TableName, Progress], None] | None = None,
    audit: Asked = _NO_AUDIT,
) -> Progress:
    """Return once the backfill and the writes stamped up to `moment` are promoted or set aside."""
    loads.request(db, name, moment)
    for _ in attempts(seconds, interval=0.25):
        progress = read(db, name, moment)
        if watch:
            watch(name, progress)
        if progress.has_reached(moment, audit):
            return progress
        if progress.paused:
            raise InconclusiveError(f"{name} is paused", f"Run `messina resume {name}`.")
    causes = "".join(f"; {problem}" for problem in problems.of(db, name))
    if progress.has_reached(moment):
        causes += "; its audit has not ended, and needs every replica"
    raise InconclusiveError(
        f"{name} did not catch up in time: {progress.describe()}{causes}",
        "Allow more time with --timeout, or see `journalctl -u 'messina-*'` on the pipeline host.",
    )
