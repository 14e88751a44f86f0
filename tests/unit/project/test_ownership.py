"""Some things have one owner in the code, which the import rules cannot see to."""

import re

import pytest
from tests.support.lab import REPOSITORY

SOURCE = REPOSITORY / "tools/messina"


@pytest.mark.parametrize(
    ("pattern", "owner"),
    [
        (r"cdc_metadata\.tables\b|\brow\.(select|update)\(db", "pipeline/state/"),
        (r"FROM system_schema\.", "clients/scylla/schema.py"),
        (r"pg_(try_)?advisory_", "clients/postgres/locks.py"),
        (r"\btenacity\b", "core/retry.py"),
    ],
)
def test_only_its_owner_has_it(pattern, owner):
    found = [
        str(path.relative_to(SOURCE))
        for path in SOURCE.rglob("*.py")
        if re.search(pattern, path.read_text())
    ]
    assert found
    assert [path for path in found if not path.startswith(owner)] == []
