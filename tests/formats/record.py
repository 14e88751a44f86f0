"""Store the sample's writes in each format, from a new lab."""

import json
import re
import sys
from pathlib import Path

from tests.formats import sample
from tests.support.archive import back_up_under_the_archive
from tests.support.consumer import committed_records, registry_client
from tests.support.lab import own_lab
from tests.support.promoting import HASH_KEY
from tests.support.replication import Keyspace, replication
from tests.support.repositories import catalog, publish, table

from messina.backup.repository.event_index import EventIndex
from messina.backup.repository.repository import Repository
from messina.clients.kafka import names
from messina.config.settings import Settings, load
from messina.core.waiting import attempts
from messina.model import clock

_DUMP = "pg_dump messina --inserts --no-owner --no-privileges -n cdc_metadata -n ks -n ks_*"
_FOLDERS = (
    *("backups", "objects", "events", "log", "pins"),
    *("erasures", "seals", "evidence", "verifications"),
)


def declare(lab):
    keys = {"messina_backup_encryption_key": "", "messina_hash_key": HASH_KEY}
    Path(lab.info["inventory"], "group_vars/all/with_known_keys.yml").write_text(json.dumps(keys))


def write(lab):
    with lab.cql_cluster() as cluster:
        cql = cluster.connect()
        cql.execute(f"CREATE KEYSPACE ks WITH replication = {replication()}")
        cql.execute(sample.TABLE)
        Keyspace(lab, "ks").replicate("t")
        lab.messina("wait")
        for statement in sample.BEFORE_THE_BACKUP:
            cql.execute(statement)
        backup = back_up_under_the_archive(lab, "ks.t", on="scylla1")
        lab.exec("scylla1", "messina", "backup", "pin", backup["id"], "--reason", "a sample")
        for statement in sample.AFTER_IT:
            cql.execute(statement)
    lab.messina("wait")
    erase = ("messina", "erase", "ks.t", f"p={sample.ERASED}", "--confirm=lab")
    assert lab.exec("scylla1", *erase, check=False).returncode == 1  # it is only registered
    lab.exec("warehouse1", "systemctl", "start", "messina-reconcile", "messina-verify-history")
    lab.exec("scylla1", "messina", "backup", "verify", "--deep")


def keep_repository(lab, folder):
    repository, now = Repository.open(load(lab.config)), clock.as_datetime(clock.now())
    assert any(EventIndex.read(repository, "ks.t").archived_until > now for _ in attempts(90, 1))
    keys = [key for name in _FOLDERS for key, _ in repository.store.entries(name)]
    for key in ["repository.json", *keys]:
        (path := folder / "clusters/lab" / key).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(repository.store.get(key).body)


def keep_encrypted_repository(folder):
    folder.mkdir()
    backup = {"repository": str(folder), "encryption_key": sample.PASSPHRASE}
    publish(Repository.open(Settings(cluster_name="lab", backup=backup)), "one", catalog(table()))
    (folder / ".lock").unlink()


def keep_records(lab, path):
    events = [record.value() for record in committed_records(lab, "ks.t")]
    ids = {int.from_bytes(event[1:5], "big") for event in events}
    *_, checkpoint = committed_records(lab, names.of(load(lab.config).kafka).checkpoints)
    kept = {
        "schemas": {one: registry_client(lab).get_schema(one).schema_str for one in ids},
        "events": [event.hex() for event in events],
        "checkpoint": {"key": checkpoint.key().decode(), "value": checkpoint.value().decode()},
    }
    path.write_text(json.dumps(kept, indent=2) + "\n")


def keep_database(lab, path):
    dump = lab.exec("warehouse1", "runuser", "-u", "postgres", "--", *_DUMP.split()).stdout
    path.write_text(re.sub(r"(?m)^(--.*|\\(un)?restrict .*)?\n", "", dump))


if __name__ == "__main__":
    folder = Path(__file__).resolve().with_name(sys.argv[1])
    folder.mkdir()
    with own_lab("formats", prepare=declare) as lab:
        write(lab)
        keep_repository(lab, folder / "repository")
        keep_encrypted_repository(folder / "encrypted")
        keep_records(lab, folder / "kafka.json")
        keep_database(lab, folder / "postgres.sql")
