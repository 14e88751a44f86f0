import json

import pytest

from messina.clients.kafka.registry import IncompatibleSchemaError, Registry
from messina.config.services import HttpSettings
from messina.provision.kafka import subjects

ID = {"name": "id", "type": "long"}
NOTE = {"name": "note", "type": ["null", "string"], "default": None}


def record(*fields):
    return {"type": "record", "name": "Row", "fields": list(fields)}


@pytest.fixture
def settings(registry_option):
    return HttpSettings.model_validate(registry_option)


def test_check_then_apply_then_repeat(module, registry_option, registry_api, name):
    subject = f"{name}-value"
    task = {"registry": registry_option, "subjects": [{"name": subject, "schema": record(ID)}]}

    assert module("registry_subject", task, check=True)["changed"]
    assert registry_api.get(f"/subjects/{subject}/versions").status_code == 404

    assert module("registry_subject", task)["diff"]["after"] == {subject: record(ID)}
    stored = registry_api.get(f"/subjects/{subject}/versions/1").json()
    assert json.loads(stored["schema"]) == record(ID)

    repeated = module("registry_subject", task)
    assert not repeated["changed"]
    assert not repeated.get("failed")


def test_versions_follow_each_other(settings, registry_api, name):
    subject, texts = f"{name}-value", [json.dumps(record(ID)), json.dumps(record(ID, NOTE))]
    with Registry(settings) as registry:
        assert registry.lookup(subject, texts[0]) is None
        first, second = (registry.register(subject, text) for text in texts)

        assert (first.version, second.version) == (1, 2)
        assert registry.register(subject, texts[0]) == first
        assert json.loads(registry.schema(second.id)) == record(ID, NOTE)
    assert registry_api.get(f"/subjects/{subject}/versions/2").json()["id"] == second.id


def test_a_retyped_field_is_refused(settings, registry_api, name):
    subject, retyped = f"{name}-value", record(ID | {"type": "string"})
    subjects.ensure(settings, [{"name": subject, "schema": record(ID)}], check=False)

    with pytest.raises(IncompatibleSchemaError, match=subject):
        subjects.ensure(settings, [{"name": subject, "schema": retyped}], check=True)
    with Registry(settings) as registry, pytest.raises(IncompatibleSchemaError):
        registry.register(subject, json.dumps(retyped))

    assert registry_api.get(f"/subjects/{subject}/versions").json() == [1]
