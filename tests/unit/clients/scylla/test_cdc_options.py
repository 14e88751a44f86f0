from types import SimpleNamespace

import pytest

from messina.clients.scylla.cdc import check_cdc_options
from messina.core.errors import MessinaError
from messina.model.names import TableName


def check(version, *, tablets=True, index=None, **options):
    answers = {
        "system.versions": [(version,)],
        "scylla_keyspaces": [("ks", 0 if tablets else None), ("other", 8)],
        "indexes": [("ks", "by_v", "t", index)] if index else [],
    }
    cql = SimpleNamespace(read_system=lambda q, *_: next(a for p, a in answers.items() if p in q))
    return check_cdc_options(cql, TableName("ks", "t"), {"enabled": "true", **options})


@pytest.mark.parametrize("version", ["6.2.3", "2025.1.14", "2025.3.5"])
def test_cdc_on_tablets_is_refused_by_the_releases_name(version):
    assert check(version, tablets=False) is None
    with pytest.raises(MessinaError, match=f"ScyllaDB {version} has no CDC"):
        check(version)


def test_a_vector_index_needs_a_log_of_a_day():
    vector = {"class_name": "vector_index", "target": "v"}
    for index, ttl in ((vector, "86400"), (vector, "0"), ({"target": "v"}, "3600")):
        assert check("2026.1.11", index=index, ttl=ttl) is None
    with pytest.raises(MessinaError, match="log_ttl"):
        check("2026.1.11", index=vector, ttl="86399")
