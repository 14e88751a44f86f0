"""`doctor --self-test` with no agent, and a directory as the bucket, as on a given cluster."""

import json

import yaml


def test_it_passes_with_nothing_of_messinas_on_the_node(lab, cql, tmp_path):
    [(name,)] = cql.execute("SELECT cluster_name FROM system.local")
    settings = {"cluster_name": name, "scylla": lab.info["cql"]}
    has_own_node = lab.node is not None
    if has_own_node:
        (tmp_path / "repository").mkdir()
        own = {place: str(tmp_path / place) for place in ("state_directory", "metrics_file")}
        settings |= {"node": own | lab.node, "backup": {"repository": str(tmp_path / "repository")}}
    (config := tmp_path / "messina.yml").write_text(yaml.safe_dump(settings))
    if has_own_node:
        lab.messina("backup", "create", "--config", config)

    keyspaces = "SELECT keyspace_name FROM system_schema.keyspaces"
    before = set(cql.execute(keyspaces))
    checks = json.loads(lab.messina("doctor", "--self-test", "--json", "--config", config).stdout)
    assert set(cql.execute(keyspaces)) == before
    assert [(check["name"], check["problem"]) for check in checks["checks"]] == [
        ("capture", None),
        ("replay", None),
        ("backup and restore", None if has_own_node else "Not tested"),
    ]
