"""When a version and a row of the replica count as equal."""

from collections.abc import Sequence

from messina.postgres.sql import commas
from messina.stage.layout import Target


def same_values(target: Target, left: Sequence[str], right: Sequence[str]) -> str:
    """SQL on two spellings of `target.values`. It compares bytes, so 1.0 is not 1.00."""
    # A UDT that gains a field shows it as null from then on, which makes no version.
    udts = [column.type.kind == "udt" for column in target.shape.cells] + [False]

    def row(values: Sequence[str]) -> str:
        pairs = zip(values, udts, strict=True)
        return f"ROW({commas(f'jsonb_strip_nulls({v})' if udt else v for v, udt in pairs)})"

    return f"record_image_eq({row(left)}, {row(right)})"
