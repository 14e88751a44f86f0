"""A restore from a repository that is not the cluster's own."""

import json
from uuid import uuid4

import yaml
from tests.support.node import NODE, Node


def test_a_column_that_is_left_out_reaches_no_file(lab, cql, ledger):
    usual = yaml.safe_load(lab.exec(NODE, "cat", "/etc/messina/messina.yml").stdout)
    theirs, ours = (f"s3://{lab.info['s3']['bucket']}/{uuid4().hex}" for _ in range(2))

    def run(repository, *command, **sections):
        config = usual | {"backup": usual["backup"] | {"repository": repository}} | sections
        words = ("messina", *command, "--json", "--config", "/dev/stdin")
        return json.loads(lab.exec(NODE, *words, input=yaml.dump(config)).stdout)

    def is_on_disk(table):
        Node(lab).call("POST", f"/storage_service/keyspace_flush/{ledger.keyspace}")
        files = f"{Node(lab).data_directory}/{ledger.keyspace}/{table}-*"
        return Node(lab).shell(f"grep -rq {secret} {files}", check=False).returncode == 0

    table, copy = f"{ledger.keyspace}.t", f"{ledger.keyspace}.copy"
    secret = "Qz7Kx2Wm9Jv4Rb8Ty3Hn"  # nothing in it repeats, so compression leaves it as it is
    cql.execute(f"CREATE TABLE {table} (id int PRIMARY KEY, v text, email text)")
    cql.execute(f"INSERT INTO {table} (id, v, email) VALUES (1, 'kept', '{secret}')")
    run(theirs, "backup", "create")
    login = ("endpoint", "region", "ca", "access_key", "secret_key", "encryption_key")
    source = {key: usual["backup"][key] for key in login if key in usual["backup"]}
    source |= {"repository": theirs, "cluster_name": (name := usual["cluster_name"])}

    asked = ("restore", table, "--from", name, "--into", copy, "--without-column", "email")
    result = run(ours, *asked, backup_source=source)
    assert list(cql.execute(f"SELECT id, v, email FROM {copy}")) == [(1, "kept", None)]
    assert (is_on_disk("t"), is_on_disk("copy")) == (True, False)
    assert [backup["id"] for backup in run(ours, "backup", "list")["backups"]] == [
        result["fresh_backup"]
    ]
