"""Beside WRITETIME, ScyllaDB 6.2.3 gives a partition without rows the key of the row before it."""

TABLES = {"lodgers": "(id int, n int, owner int STATIC, v int, PRIMARY KEY (id, n))"}
IDS = range(300)


def before_replication(cql):
    for id_ in IDS:
        columns = ("owner", "n", "n, v")[id_ % 3]
        values = ", ".join("7" for _ in columns.split())
        cql.execute(f"INSERT INTO lodgers (id, {columns}) VALUES ({id_}, {values})")


def test_a_backfill_makes_no_row_of_a_partition_with_only_static_cells(replica):
    assert replica("SELECT id FROM lodgers ORDER BY id") == [(n,) for n in IDS if n % 3]
    assert replica("SELECT id FROM lodgers_static ORDER BY id") == [(n,) for n in IDS[::3]]
