from types import SimpleNamespace
from uuid import uuid4

import pytest

from messina.backup.cluster.describe import read_catalog

VECTOR_INDEX = {"class_name": "vector_index", "target": '{"tc":"v","pk":["k"]}'}


@pytest.mark.parametrize(
    ("index", "spelled", "row_name"),
    [
        ("by_v", "by_v", "by_v_index"),
        ("by_v", "by_v", "by_v"),
        ("ByV", '"ByV"', '"ByV_index"'),
        ("v_index", "v_index", "v_index_index"),
        ("v_index", "v_index", "v_index"),
    ],
)
def test_an_index_has_its_own_name_whatever_describe_calls_its_row(index, spelled, row_name):
    answers = {
        "DESCRIBE": [("ks", "index", row_name, f"CREATE INDEX {spelled} ON ks.t(v);\n")],
        "system.versions": [("2026.1.11",)],
        "system_schema.keyspaces": [("ks", {})],
        "table_name, id": [("t", uuid4())],
        "system_schema.indexes": [("ks", index, "t", VECTOR_INDEX)],
        "system_schema.views": [("ks", f"{index}_index", "t", "", False)],
    }
    ring = SimpleNamespace(token_map=SimpleNamespace(token_to_host_owner={}), all_hosts=list)
    cql = SimpleNamespace(
        read_system=lambda query, *_: next((r for p, r in answers.items() if p in query), []),
        cluster=SimpleNamespace(metadata=ring),
    )
    assert [row.name for row in read_catalog(cql).tables["ks.t"].derived] == [index]
