"""The guard against a source that was emptied, or filled twice, by mistake."""

from messina.config.pipeline import TableSettings
from messina.core.errors import DataError

_TOO_FEW_TO_JUDGE = 10


class RowCountError(DataError):
    pass


def check(declared: TableSettings, what: str, *, found: int, held: int, known: int | None) -> None:
    """`held` is the replica's count, and `known` the source's when it was last complete."""
    if not found and held and declared.min_row_ratio:
        problem = f"is empty, and the replica has {held:,} rows"
    elif found < held * declared.min_row_ratio and held - found > _TOO_FEW_TO_JUDGE:
        problem = f"has shrunk from {held:,} rows to {found:,}, past min_row_ratio"
    elif known and found > known * declared.max_row_ratio and found - known > _TOO_FEW_TO_JUDGE:
        problem = f"has grown from {known:,} rows to {found:,}, past max_row_ratio"
    else:
        return
    raise RowCountError(
        f"{what} {problem}, so it was not loaded",
        f"If the source is right, run `messina load {declared.name} --accept-counts`.",
    )
