import pytest
from tests.support.memory_source import Pair
from tests.support.type_matrix import TYPES

from messina.clients.postgres.connection import connect


@pytest.fixture(scope="module")
def db(database):
    with connect(database) as db:
        db.execute(TYPES)
        db.execute("ALTER DATABASE promote_test SET timezone = 'Asia/Tokyo'")
        yield db


@pytest.fixture
def pair_of(monkeypatch, db, database):
    return lambda in_sql, **columns: Pair(monkeypatch, db, database, columns, in_sql)
