"""Every request that Messina can send to a node, beside the vendor's description of the API."""

import inspect
import json
import re

import httpx
import pytest
from tests.support import reference

from messina.clients.scylla.rest import Rest
from messina.core import waiting
from messina.model.names import TableName

ARGUMENTS = {
    **dict.fromkeys(("table", "view"), TableName("ks", "t")),
    **dict.fromkeys(("keyspace", "tag", "host_id"), "name"),
    "name": "127.0.0.1",
    "tables": ["t"],
    "seconds": 1,
    "enabled": True,
    "primary_only": True,
    "full": True,
}
REPLIES = {
    "repair_async": "SUCCESSFUL",
    "metrics/write": 0,
}
# The vendor describes these in column_family.json, which the reference does not have.
UNDESCRIBED = {"tables", "write_count"}
CALLS = sorted(name for name in vars(Rest) if name[0] != "_" and name != "close")


def requests_of(call, **given):
    def answer(request):
        sent.append(request)
        reply = next((r for part, r in REPLIES.items() if part in request.url.path), [])
        return httpx.Response(200, json=reply)

    sent, rest = [], Rest("http://127.0.0.1")
    rest._client = httpx.Client(base_url="http://127.0.0.1", transport=httpx.MockTransport(answer))
    method = getattr(rest, call)
    method(**given or {name: ARGUMENTS[name] for name in inspect.signature(method).parameters})
    return sent


def described(request):
    for file in (reference.directory() / "scylladb-api/scylla-2026.2.5").glob("*.json"):
        for api in json.loads(file.read_text())["apis"]:
            if re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", api["path"]), request.url.path):
                yield from (o for o in api["operations"] if o["method"] == request.method)


@pytest.mark.parametrize("call", sorted(set(CALLS) - UNDESCRIBED))
def test_the_vendor_describes_the_request(call):
    sent = requests_of(call)
    assert sent
    for request in sent:
        (operation,) = described(request)
        options = {p["name"]: p for p in operation["parameters"] if p["paramType"] == "query"}
        required = {name for name, option in options.items() if option.get("required")}
        assert required <= set(request.url.params) <= set(options)
        for name, value in request.url.params.items():
            spellings = ["true", "false"] if options[name]["type"] == "boolean" else [value]
            assert value in options[name].get("enum", spellings)


def test_a_tablet_repair_does_not_ask_after_a_task_that_may_be_forgotten():
    [request] = requests_of("repair_tablets")
    assert request.url.params["await_completion"] == "true"


def test_a_tablet_repair_waits_for_one_that_is_running(monkeypatch):
    busy = httpx.Response(
        500, json={"message": "Tablet 1 is already in repair by tablet_task_id=2"}
    )
    replies, rest = [busy, httpx.Response(200, json={})], Rest("http://127.0.0.1")
    transport = httpx.MockTransport(lambda _: replies.pop(0))
    rest._client = httpx.Client(base_url="http://127.0.0.1", transport=transport)
    monkeypatch.setattr(waiting.time, "sleep", lambda _: None)
    rest.repair_tablets(TableName("ks", "t"), 60)
    assert not replies


@pytest.mark.parametrize(
    ("scope", "sent"),
    [
        ({}, {}),
        ({"keyspace": "ks"}, {"kn": "ks"}),
        ({"keyspace": "ks", "table": "t"}, {"kn": "ks", "cf": "t"}),
    ],
)
def test_a_snapshot_is_cleared_only_where_asked(scope, sent):
    [request] = requests_of("clear_snapshot", tag="old", **scope)
    assert dict(request.url.params) == {"tag": "old"} | sent
