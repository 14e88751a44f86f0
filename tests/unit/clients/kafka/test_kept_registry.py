import json

import pytest

from messina.clients.kafka.kept_registry import is_same_schema


def event(reference, kind="long"):
    row = {"type": "record", "name": "Row", "fields": [{"name": "v", "type": kind}]}
    fields = [{"name": "before", "type": row}, {"name": "after", "type": reference}]
    return json.dumps({"type": "record", "name": "Event", "namespace": "a.b", "fields": fields})


def test_a_schema_that_the_registry_respelled_is_the_same():
    assert is_same_schema(event("Row"), event("a.b.Row"))


@pytest.mark.parametrize(
    "other", [event("Row", "string"), 'syntax = "proto3";', '{"type": "object"}', "{}", "true"]
)
def test_anybody_elses_is_not(other):
    assert not is_same_schema(other, event("a.b.Row"))
