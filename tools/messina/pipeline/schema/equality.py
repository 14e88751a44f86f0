"""When a version and a row of the replica count as equal."""

from collections.abc import Sequence

from messina.clients.postgres.sql import commas, literal
from messina.pipeline.schema.layout import Target


def same_values(target: Target, left: Sequence[str], right: Sequence[str]) -> str:
    """SQL on two spellings of `target.values`. It compares bytes, so 1.0 is not 1.00."""
    # A UDT that gains a field shows it as null from then on, which makes no version.
    forms = [
        "jsonb_strip_nulls({0})" if c.type.kind == "udt" else "{0}" for c in target.shape.cells
    ]
    # Nor does another spelling of the same key, as 1E+3 for 1000.
    key = commas(literal(column.name) for column in target.shape.key)

    def row(values: Sequence[str]) -> str:
        cells = [form.format(value) for form, value in zip(forms, values, strict=False)]
        exact = f"nullif({values[-1]} - ARRAY[{key}], '{{}}')"
        return f"ROW({commas([*cells, exact])})"

    return f"record_image_eq({row(left)}, {row(right)})"
