"""The REST API, held to the vendor's description of it."""

import json
import re
from pathlib import Path

import pytest

import messina_lab.standin
from messina.core.waiting import attempts

SOURCES = Path(messina_lab.standin.__file__).parent / "java/messina/standin/rest"
SCALARS = {"string": str, "datetime": str, "long": int, "boolean": bool, "void": type(None)}
SERVICE = "/storage_service"


class Api:
    """Makes only calls that the description allows, and checks each reply against it."""

    def __init__(self, node, directory):
        self.node, self.operations, self.models = node, {}, {}
        for file in directory.glob("*.json"):
            description = json.loads(file.read_text())
            self.models |= description.get("models", {})
            for api in description["apis"]:
                for operation in api["operations"]:
                    self.operations[operation["method"], api["path"]] = operation

    def __call__(self, method, template, **parameters):
        operation = self.operations[method, template]
        required = {each["name"]: each.get("required") for each in operation["parameters"]}
        assert set(filter(required.get, required)) <= set(parameters) <= set(required)
        query = {name: value for name, value in parameters.items() if f"{{{name}}}" not in template}
        reply = self.node.call(method, template.format(**parameters), **query)
        self.check(reply, operation)
        return reply

    def check(self, value, shape):
        if shape["type"] == "array":
            assert isinstance(value, list)
            for item in value:
                self.check(item, shape["items"])
        elif shape["type"] in SCALARS:
            assert type(value) is SCALARS[shape["type"]]
            assert value in shape.get("enum", [value])
        else:
            for name, field in value.items():
                self.check(field, self.models[shape["type"]]["properties"][name])


@pytest.fixture
def api(node, reference):
    return Api(node, reference / "scylladb-api/scylla-2026.2.5")


@pytest.mark.needs_standin
def test_every_route_is_the_vendors_or_marked_as_ours(api):
    source = "".join(file.read_text() for file in SOURCES.glob("*Api.java"))
    source = source.replace('PATH + "', f'"{SERVICE}/snapshots')
    source = source.replace("PATH,", f'"{SERVICE}/snapshots",')
    routes = re.findall(r'routes\.\w+\((?:"(\w+)", )?"([^"]+)"', source)
    assert len(routes) == source.count("routes.")
    unknown = {(method or "GET", path) for method, path in routes} - set(api.operations)
    # The vendor describes these in column_family.json, which the reference does not have.
    unknown.remove(("GET", "/column_family/"))
    unknown.remove(("GET", "/column_family/metrics/write/{name}"))
    assert {path.split("/")[1] for _, path in unknown} == {"standin"}


def test_the_node_describes_itself_as_cql_does(api, run):
    [local] = run("SELECT * FROM system.local")
    expected = {
        f"{SERVICE}/hostid/local": str(local["host_id"]),
        f"{SERVICE}/cluster_name": local["cluster_name"],
        f"{SERVICE}/release_version": "3.0.8",
        f"{SERVICE}/operation_mode": "NORMAL",
        f"{SERVICE}/native_transport": True,
        f"{SERVICE}/data_file/locations": ["/var/lib/scylla/data"],
        f"{SERVICE}/nodes/joining": [],
        f"{SERVICE}/nodes/leaving": [],
        f"{SERVICE}/nodes/moving": [],
        "/gossiper/endpoint/down/": [],
        "/snitch/datacenter": local["data_center"],
        "/snitch/rack": local["rack"],
    }
    assert {path: api("GET", path) for path in expected} == expected
    address = local["listen_address"]
    assert address in api("GET", "/gossiper/endpoint/live/")
    assert {"key": address, "value": str(local["host_id"])} in api("GET", f"{SERVICE}/host_id")


def test_the_ring_is_the_one_in_cql(api, run, vnodes):
    [local] = run("SELECT * FROM system.local")
    address, tokens = local["listen_address"], set(local["tokens"])
    owners = api("GET", f"{SERVICE}/tokens_endpoint")
    assert {pair["key"] for pair in owners if pair["value"] == address} == tokens
    ring = api("GET", f"{SERVICE}/describe_ring/{{keyspace}}", keyspace=vnodes)
    assert {part["end_token"] for part in ring if part["endpoints"] == [address]} == tokens


def test_snapshots_are_taken_listed_and_cleared(api, run, tablets, make_table):
    table = make_table("(k int PRIMARY KEY)")
    name, path = table.split(".")[1], f"{SERVICE}/snapshots"
    run(f"INSERT INTO {table} (k) VALUES (1)")
    api("POST", path, tag=name, kn=tablets, cf=name)
    [[shared]] = [entry["value"] for entry in api("GET", path) if entry["key"] == name]
    assert (shared["ks"], shared["cf"], shared["live"]) == (tablets, name, 0)

    run(f"DROP TABLE {table}")
    listed = {e["key"]: e["value"] for e in api("GET", path) if e["value"][0]["cf"] == name}
    assert listed.pop(name) == [shared | {"live": shared["total"]}]
    assert re.fullmatch(r"pre-drop-\d{13}", *listed)
    assert api("GET", f"{path}/size/true") >= shared["total"] > 0

    api("DELETE", path, tag=name)
    assert [e["key"] for e in api("GET", path) if e["value"][0]["cf"] == name] == list(listed)
    api("DELETE", path, kn=tablets)  # with no tag: all of them
    assert not [e for e in api("GET", path) if e["value"][0]["ks"] == tablets]


@pytest.mark.needs_release(2025, 4)
def test_each_layout_has_its_own_repair(api, node, tablets, vnodes, make_table):
    path = f"{SERVICE}/repair_async/{{keyspace}}"
    name = make_table("(k int PRIMARY KEY)", vnodes).split(".")[1]
    number = api("POST", path, keyspace=vnodes, primaryRange="true", columnFamilies=name)
    assert api("GET", path, keyspace=vnodes, id=number) == "SUCCESSFUL"
    assert node.request("POST", path.format(keyspace=tablets))[0] == 403

    name = make_table("(k int PRIMARY KEY)").split(".")[1]
    task = api("POST", f"{SERVICE}/tablets/repair", ks=tablets, table=name, tokens="all")
    status = api("GET", "/task_manager/wait_task/{task_id}", task_id=task["tablet_task_id"])
    assert status["state"] == "done"


@pytest.mark.needs_standin
def test_balancing_can_be_paused(api, node, run):
    for enabled in (False, True):
        api("POST", f"{SERVICE}/tablets/balancing", enabled=str(enabled).lower())
        assert node.call("GET", "/standin/tablets/balancing") is enabled
        switch = (
            "SELECT tablet_balancing_enabled FROM system.topology WHERE key = 'topology' LIMIT 1"
        )
        assert run(switch) == [{"tablet_balancing_enabled": enabled}]


@pytest.mark.needs_release(2025, 4)
def test_a_tablet_table_has_its_replicas_to_the_end_of_the_ring(node, run, make_table):
    keyspace, name = make_table("(k int PRIMARY KEY)").split(".")
    query = "SELECT id FROM system_schema.tables WHERE keyspace_name = %s AND table_name = %s"
    [table] = run(query, (keyspace, name))
    rows = run("SELECT table_id, last_token, replicas, new_replicas FROM system.tablets")
    *_, last = (row for row in rows if row["table_id"] == table["id"])
    [(host, _)] = last["replicas"]
    assert (last["last_token"], str(host)) == (
        2**63 - 1,
        node.call("GET", f"{SERVICE}/hostid/local"),
    )


def test_a_view_reports_its_build(api, run, tablets, make_table):
    table = make_table("(k int PRIMARY KEY, v int)")
    run(
        f"CREATE MATERIALIZED VIEW {tablets}.by_v AS SELECT * FROM {table}"
        " WHERE k IS NOT NULL AND v IS NOT NULL PRIMARY KEY (v, k)"
    )
    built = dict.fromkeys(api("GET", "/gossiper/endpoint/live/"), "SUCCESS")
    path = f"{SERVICE}/view_build_statuses/{{keyspace}}/{{view}}"
    for _ in attempts(60):
        found = {p["key"]: p["value"] for p in api("GET", path, keyspace=tablets, view="by_v")}
        if found == built:
            break
    assert found == built


@pytest.mark.needs_release(2026, 1)
def test_errors_have_the_vendors_codes(node, tablets, make_table):
    path, name = f"{SERVICE}/snapshots", make_table("(k int PRIMARY KEY)").split(".")[1]
    node.call("POST", path, tag="twice", kn=tablets, cf=name)
    assert node.request("POST", path, tag="twice", kn=tablets) == [
        500,
        {"code": 500, "message": f"Keyspace {tablets}: snapshot twice already exists."},
    ]
    assert node.request("POST", path, tag="x", kn="no_such_keyspace")[0] == 400
    assert node.request("POST", path, tag="x", kn=tablets, cf="no_such_table")[0] == 400
    assert node.request("POST", path, tag="x", cf=name)[0] == 400
    assert node.request("GET", f"{SERVICE}/no_such_path")[0] == 404
