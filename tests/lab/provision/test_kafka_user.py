import json
import secrets

import pytest
from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient

from messina.clients.kafka.client import LoginRefusedError, connect_admin
from messina.config.services import KafkaSettings
from messina.provision.kafka import users
from messina.provision.kafka.users import set_password


def logs_in(lab, user, password):
    login = {"sasl.username": user, "sasl.password": password, "log_level": 0}
    try:
        AdminClient(lab.info["kafka"] | login).list_topics(timeout=3)
    except KafkaException:
        return False
    return True


@pytest.fixture
def user(admin, name):
    """Locked out afterwards, and not deleted: docs/provisioning.md has the reason."""
    yield name
    set_password(admin, name, secrets.token_hex())


def test_check_then_apply_then_repeat(lab, module, kafka_option, admin, user):
    task = {"kafka": kafka_option, "users": [{"name": user, "password": "first,='x"}]}

    assert module("kafka_user", task, check=True)["changed"]
    assert user not in admin.describe_user_scram_credentials().result(30)

    applied = module("kafka_user", task)
    assert applied["changed"]
    assert "first," not in json.dumps(applied)
    assert logs_in(lab, user, "first,='x")

    repeated = module("kafka_user", task)
    assert not repeated["changed"]
    assert not repeated.get("failed")


def test_replaces_a_password(lab, kafka_option, user):
    settings = KafkaSettings.model_validate(kafka_option)
    users.ensure(settings, [{"name": user, "password": "first"}], check=False)
    wanted = [{"name": user, "password": "second"}]

    assert users.ensure(settings, wanted, check=True).changed
    assert logs_in(lab, user, "first")

    assert users.ensure(settings, wanted, check=False).changed
    assert logs_in(lab, user, "second")


def test_a_wrong_password_is_not_taken_for_an_outage(kafka_option):
    with pytest.raises(LoginRefusedError):
        connect_admin(KafkaSettings.model_validate(kafka_option | {"password": "wrong"}))
