"""The record of times whose changes never reached PostgreSQL."""

from dataclasses import dataclass
from datetime import datetime

from messina.clients.postgres.connection import Connection
from messina.model import clock
from messina.model.names import TableName
from messina.pipeline.state import backfills, catalog

CDC_OFF = "CDC was off"
RESTORED = "it was restored"
"""The one cause that an operator chose, and so raises no alert."""
ANY_OPEN = "EXISTS (SELECT FROM cdc_metadata.gaps WHERE table_name = $1 AND closed_at IS NULL)"


@dataclass(frozen=True)
class Gap:
    table: str
    began_at: datetime
    ended_at: datetime
    cause: str
    closed_at: datetime | None
    """When the replica was right again."""

    def __str__(self) -> str:
        began, ended = (at.isoformat(timespec="seconds") for at in (self.began_at, self.ended_at))
        return f"The history of {self.table} may lack changes from {began} to {ended}: {self.cause}"


def record(db: Connection, name: TableName, began: int, ended: int, cause: str) -> None:
    """Also have the table read again, which closes the gap."""
    with db.transaction():
        backfills.request_resync(db, name, cause)
        db.execute(
            """INSERT INTO cdc_metadata.gaps VALUES ($1, $2, $3, $4)
            ON CONFLICT (table_name, began_at) DO UPDATE
            SET ended_at = greatest(gaps.ended_at, excluded.ended_at), closed_at = NULL,
                cause = CASE WHEN gaps.cause = $5 THEN excluded.cause ELSE gaps.cause END""",
            [name.dotted, *map(clock.as_datetime, (began, max(began, ended))), cause, RESTORED],
        )


def record_unlogged(db: Connection, name: TableName, cause: str) -> None:
    """For `CDC_OFF` or `RESTORED`, as often as it is seen. A restore explains why CDC is off."""
    with db.transaction():
        backfills.request_resync(db, name, cause)
        lengthened = db.execute(
            """UPDATE cdc_metadata.gaps SET ended_at = greatest(ended_at, now()),
                cause = CASE WHEN $2 = $3 THEN $3 ELSE cause END
            WHERE table_name = $1 AND closed_at IS NULL AND cause IN ($3, $4)""",
            [name.dotted, cause, RESTORED, CDC_OFF],
        ).rowcount
        if not lengthened:
            record(db, name, catalog.read(db, name).complete_until, clock.now(), cause)


def close(db: Connection, name: TableName) -> None:
    db.execute(
        "UPDATE cdc_metadata.gaps SET closed_at = now()"
        " WHERE table_name = $1 AND closed_at IS NULL",
        [name.dotted],
    )


def open_since(db: Connection, moment: datetime) -> list[Gap]:
    """Those that were open at any time from `moment` on."""
    rows = db.execute(
        """SELECT table_name, began_at, ended_at, cause, closed_at FROM cdc_metadata.gaps
        WHERE coalesce(closed_at, 'infinity') >= $1 ORDER BY 1, 2""",
        [moment],
    )
    return [Gap(*row) for row in rows]


def recent_faults(db: Connection, name: TableName) -> list[Gap]:
    """Those that are open, or were in the last hour, and that nobody chose."""
    recent = open_since(db, clock.as_datetime(clock.ago(3600)))
    return [gap for gap in recent if gap.table == name.dotted and gap.cause != RESTORED]
