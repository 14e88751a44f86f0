import pytest

from messina.core.errors import MessinaError
from messina.provision.readers import declared

ANALYST = {"name": "analyst", "password": "hunter2", "clients": ["10.0.0.0/24"], "tables": ["a.*"]}


@pytest.mark.parametrize("client", ["10.0.0.5", "fd00::/8", "bi-1.example.com", ".example.com"])
def test_a_client_is_an_address_a_network_or_a_name(client):
    declared.check([ANALYST | {"clients": [client]}], is_our_server=True)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"name": "postgres"}, "belongs to PostgreSQL or to Messina"),
        ({"name": "messina_sink"}, "belongs to PostgreSQL or to Messina"),
        ({"name": 'a" all'}, "is not a name"),
        ({"tables": []}, "tables"),  # no patterns would choose every table
        ({"tables": ["a.b.c"]}, "not a pattern of tables"),
        ({"clients": None}, "needs `clients`"),
        ({"clients": ["10.0.0.0/33"]}, "is not an address"),
        ({"clients": ["10.0.0.256"]}, "is not an address"),
        ({"clients": ["10.0.0.0/255.0.0.0"]}, "is not an address"),
        ({"clients": ["all trust\n"]}, "is not an address"),
        ({"password": ""}, "password"),
        ({"password": None, "connections": 5}, "needs a `password`"),
        ({"schema": "cdc_metadata"}, "belongs to PostgreSQL or to Messina"),
        ({"pasword": "hunter2"}, "pasword"),
    ],
)
def test_a_mistake_is_named_without_the_password(change, complaint):
    with pytest.raises(MessinaError, match=complaint) as refusal:
        declared.check([ANALYST | change], is_our_server=True)
    assert "hunter2" not in str(refusal.value)


def test_a_reader_is_listed_once():
    with pytest.raises(MessinaError, match="analyst is listed 2 times"):
        declared.check([ANALYST, ANALYST], is_our_server=True)


def test_an_outside_server_takes_only_roles_that_its_owner_made():
    declared.check([{"name": "analyst", "tables": ["a"]}], is_our_server=False)
    with pytest.raises(MessinaError, match="Have the server's owner make the role"):
        declared.check([ANALYST], is_our_server=False)
