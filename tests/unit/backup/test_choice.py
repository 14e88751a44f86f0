"""Backing up some keyspaces, tables and datacenters."""

import json
from contextlib import nullcontext

import pytest
import yaml
from pydantic import ValidationError
from tests.support.shop import TABLES, Shop
from typer.testing import CliRunner

from messina.backup.create import fingerprints, run
from messina.backup.create.choice import Only
from messina.cli.app import app
from messina.config.backup import BackupSettings
from messina.core.errors import DataError, MessinaError
from messina.model.names import TableName
from messina.model.patterns import Patterns
from messina.recovery.table.choose import choose_backup
from messina.recovery.table.request import Request

TWO_DATACENTERS = ("a1", "a2", "a3", "b1", "b2", "b3")


@pytest.fixture
def new_shop(tmp_path, monkeypatch):
    return lambda backup=None, **more: Shop(tmp_path, monkeypatch, backup, **more)


def messina(shop, *words, tables=()):
    settings = {"cluster_name": "prod", "backup": shop.given, "tables": list(tables)}
    (config := shop.root / "messina.yml").write_text(yaml.safe_dump(settings))
    return CliRunner().invoke(app, [*words, "--config", str(config)])


@pytest.mark.parametrize(
    ("patterns", "chosen"),
    [
        ([], "ks.a ks.tmp_1 ks.Big ks2.a"),
        (["ks"], "ks.a ks.tmp_1 ks.Big"),
        (["ks.*", "!ks.tmp_*"], "ks.a ks.Big"),
        (["ks.*, !ks.tmp_*"], "ks.a ks.Big"),
        (["!ks.tmp_*"], "ks.a ks.Big ks2.a"),
        (["*", "!ks", "ks.tmp_[0-9]"], "ks.tmp_1 ks2.a"),
        (["*.a"], "ks.a ks2.a"),
        (["ks?"], "ks2.a"),
        (['ks."Big"'], "ks.Big"),
        (["ks.Big"], "ks.Big"),
        (["ks.big"], ""),
    ],
)
def test_the_last_pattern_that_matches_decides(patterns, chosen):
    names = ["ks.a", "ks.tmp_1", "ks.Big", "ks2.a"]
    assert list(filter(Patterns.of_tables(patterns).chooses, names)) == chosen.split()


@pytest.mark.parametrize("bad", ["", "ks,", "!", "a.b.c", "ks.", "ks.[a", "a b", "!!a", [None], 7])
def test_a_bad_pattern_is_refused_with_the_settings(bad):
    with pytest.raises(ValidationError, match="pattern"):
        BackupSettings(repository="/backups", keyspaces=bad)


def test_what_the_settings_leave_out_is_unprotected_only_if_it_is_archived(new_shop):
    shop = new_shop({"keyspaces": ["shop", "!shop.tmp_*", "dropped"]})
    shop.nodes["a1"].refused = {"shop.tmp_1"}
    manifest = shop.back_up()
    assert (manifest.status, set(manifest.table_bytes())) == ("complete", set(TABLES[:2]))
    assert manifest.left_out == ("logs.lines", "shop.tmp_1")
    for command in (["status"], ["backup", "list"]):
        shown = messina(shop, *command, tables=[{"name": "logs.lines"}, {"name": "shop.carts"}])
        assert (shown.exit_code, "shop.tmp_1" in shown.stdout) == (0, False)
        assert "logs.lines: left out by backup.keyspaces" in shown.stdout
        assert "'dropped' matches no table" in shown.stdout


@pytest.mark.parametrize(
    ("backup", "only", "problem"),
    [
        ({}, Only(["shop", "lgos"]), "'lgos' matches no table.*logs, shop"),
        ({}, Only(["!shop.temp*"]), "matches no table"),
        ({}, Only(["shop", "!shop"]), "leave no table"),
        ({}, Only(datacenters=["a", "c"]), "'c' matches no datacenter"),
        ({"keyspaces": ["Shop"]}, Only(), "'Shop' matches no table"),
        ({"datacenters": ["!*"]}, Only(), "leave no datacenter"),
    ],
)
def test_a_choice_of_nothing_is_refused(new_shop, backup, only, problem):
    shop = new_shop(backup)
    with pytest.raises(MessinaError, match=problem):
        shop.back_up(only)
    assert shop.repository.backup_ids() == []


def test_a_datacenter_that_is_left_out_is_not_asked(new_shop):
    shop = new_shop({"datacenters": ["!b"]}, hosts=TWO_DATACENTERS)
    shop.down = {"b1", "b2", "b3"}
    shop.replication["logs"] = {"class": "NetworkTopologyStrategy", "a": "0", "b": "3"}
    manifest = shop.back_up()
    assert (manifest.status, set(manifest.shares)) == ("complete", {"a1", "a2", "a3"})
    assert (manifest.left_out, manifest.left_out_datacenters) == (("logs.lines",), ("b",))
    assert list(filter(manifest.can_restore, TABLES)) == list(TABLES[:3])
    assert "Warning: The keyspace logs is left out, with no replica in a" in shop.told


def test_chosen_datacenters_claim_no_keyspace_without_its_quorum(new_shop):
    shop = new_shop({"datacenters": ["a"]}, hosts=TWO_DATACENTERS)
    shop.replication["logs"] = {"class": "SimpleStrategy", "replication_factor": "3"}
    shop.nodes["a1"].refused = {"shop.carts", "shop.orders"}
    shop.nodes["a2"].refused = {"shop.carts"}
    with pytest.raises(DataError, match=r"logs\.lines is not saved .*may lack a quorum"):
        shop.back_up()
    assert list(filter(shop.newest().can_restore, TABLES)) == ["shop.orders", "shop.tmp_1"]
    assert shop.newest().is_restorable


def test_a_partial_backup_takes_the_place_of_no_whole_one(new_shop, monkeypatch):
    shop = new_shop({"keep_daily": 1})
    monkeypatch.setattr(run, "connect", lambda *_: nullcontext(shop.connection()))
    made = json.loads(messina(shop, "backup", "create", "-K", "shop.o*", "--json").stdout)
    assert (made["status"], list(made["tables"])) == ("partial", ["shop.orders"])
    whole = shop.back_up().id
    assert "is partial" in messina(shop, "backup", "create", "--dc", "a", "-K", "logs").stdout
    status = json.loads(messina(shop, "status", "--json").stdout)["backups"]
    assert status["newest"]["id"] == status["newest_complete"]["id"] == whole
    assert json.loads(messina(shop, "backup", "verify", "--json").stdout)["backup"] == whole
    monkeypatch.setattr(fingerprints, "read_pieces", None)  # nor does the next read anything
    shop.back_up()
    shop.prune()
    assert whole in shop.repository.backup_ids()
    assert made["id"] not in shop.repository.backup_ids()
    assert messina(shop, "backup", "create", "--scheduled", "-K", "logs").exit_code != 0


def test_a_restore_takes_a_one_off_backup_of_one_datacenter_only_by_name(new_shop, monkeypatch):
    shop = new_shop(hosts=TWO_DATACENTERS)
    monkeypatch.setattr(run, "connect", lambda *_: nullcontext(shop.connection()))
    whole = shop.back_up().id
    one_off = json.loads(messina(shop, "backup", "create", "--dc", "b", "--json").stdout)["id"]
    table = TableName("logs", "lines")
    for named, chosen in ((None, whole), (one_off, one_off)):
        request = Request(table, table, named, None)
        assert choose_backup(shop.repository, request, [])[1].id == chosen
