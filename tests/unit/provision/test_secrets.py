import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from ansible.parsing.vault import VaultLib, VaultSecret
from tests.support.lab import REPOSITORY

from messina.core.errors import MessinaError
from messina.provision.secrets import generate
from messina.provision.secrets.vault import Vault

CIPHER = VaultLib([("default", VaultSecret(b"open sesame"))])
PASSPHRASES = {"messina_backup_encryption_key", "postgres_backup_passphrase"}
ALLOWANCES = {"messina_backup_allow_unencrypted", "postgres_backup_allow_unencrypted"}


@pytest.fixture
def password_file(tmp_path):
    path = tmp_path / "password"
    path.write_text("open sesame\n")
    return path


@pytest.fixture
def vault(tmp_path, password_file):
    (tmp_path / "inventory" / "group_vars" / "all").mkdir(parents=True)
    return Vault(tmp_path / "inventory", password_file)


def stored(vault):
    return CIPHER.decrypt(vault.path.read_bytes()).decode()


def test_the_command_generates_every_password_that_a_role_reads(vault, password_file):
    done = subprocess.run(
        [Path(sys.executable).with_name("messina"), "secrets", "init", vault.inventory, "--json"],
        env=os.environ | {"ANSIBLE_VAULT_PASSWORD_FILE": str(password_file)},
        capture_output=True,
        text=True,
        check=True,
    )

    values = yaml.safe_load(stored(vault))
    roles = "".join(path.read_text() for path in REPOSITORY.glob("roles/*/[tv]*/**/*.yml"))
    keys = {"messina_ca_certificate", "messina_ca_key", "messina_hash_key", *PASSPHRASES}
    assert set(values) == {*re.findall(r"\bmessina_\w+_password\b", roles), *keys}
    assert len(set(values.values())) == len(values)
    assert json.loads(done.stdout)["added"] == list(values)
    assert not any(value in done.stdout + done.stderr for value in values.values())


def test_keeps_what_the_file_holds(vault):
    own = "# Mine.\nmessina_connect_password: '007'\n"
    vault.path.write_bytes(CIPHER.encrypt(own))

    assert "messina_connect_password" not in generate.init(vault)
    assert stored(vault).startswith(own)

    before = vault.path.read_bytes()
    assert generate.init(vault) == vault.add({"messina_connect_password": "other"}) == []
    assert vault.path.read_bytes() == before


@pytest.mark.parametrize(
    ("own", "added"),
    [
        ("", PASSPHRASES | ALLOWANCES),
        ('messina_backup_encryption_key: ""\npostgres_backup_passphrase: mine', set()),
        (
            "messina_backup_settings: {encryption_key: mine}",
            {"postgres_backup_passphrase", "postgres_backup_allow_unencrypted"},
        ),
    ],
)
def test_an_inventory_that_may_have_run_keeps_its_repository_in_use(vault, own, added):
    vault.path.write_bytes(CIPHER.encrypt(f"messina_scylla_admin_password: old\n{own}\n"))
    assert set(generate.init(vault)) & (PASSPHRASES | ALLOWANCES) == added


@pytest.mark.parametrize(
    "example", sorted((REPOSITORY / "inventories").iterdir()), ids=lambda p: p.name
)
def test_a_new_user_of_an_example_gets_encryption_with_no_way_round(example, vault):
    shutil.copytree(example, vault.inventory, dirs_exist_ok=True)
    assert set(generate.init(vault)) & (PASSPHRASES | ALLOWANCES) == PASSPHRASES


def test_does_not_outrank_a_definition_elsewhere(vault):
    (vault.path.parent / "main.yml").write_text(
        "messina_connect_password: \"{{ lookup('env', 'X') }}\"\n# messina_registry_password: x\n"
    )
    added = generate.init(vault)
    assert "messina_connect_password" not in added
    assert "messina_registry_password" in added


def test_a_wrong_vault_password_changes_nothing(vault, password_file):
    generate.init(vault)
    before = vault.path.read_bytes()
    password_file.write_text("wrong")
    with pytest.raises(MessinaError, match="does not open"):
        Vault(vault.inventory, password_file).add({"new": "x"})
    assert vault.path.read_bytes() == before


def test_refuses_to_hide_a_file_of_variables(vault):
    vault.path.parent.rmdir()
    (vault.inventory / "group_vars" / "all.yml").write_text("messina_profile: development\n")
    with pytest.raises(MessinaError, match=r"would ignore .*all\.yml"):
        generate.init(vault)
    assert not vault.path.parent.exists()


def test_names_a_password_file_that_is_missing(vault, tmp_path):
    with pytest.raises(MessinaError, match="absent"):
        Vault(vault.inventory, tmp_path / "absent")


def test_rotation_replaces_only_what_is_named_and_keeps_each_old_superuser_password(vault):
    vault.path.write_bytes(CIPHER.encrypt("# Mine.\nother: [1, 2]\n"))
    generate.init(vault)
    admin, states = "messina_scylla_admin_password", [yaml.safe_load(stored(vault))]
    for _ in range(2):
        generate.rotate(vault, [admin, "messina_connect_password"])
        states.append(yaml.safe_load(stored(vault)))
    first, second, last = states

    assert last.pop("messina_scylla_admin_previous_passwords") == [second[admin], first[admin]]
    assert {name for name in last if last[name] != first[name]} == {
        admin,
        "messina_connect_password",
    }
    assert stored(vault).startswith("# Mine.\nother: [1, 2]\n")


@pytest.mark.parametrize("kept", ["", "messina_connect_password: \"{{ lookup('env', 'X') }}\"\n"])
def test_rotation_refuses_a_password_that_is_kept_elsewhere(vault, kept):
    vault.path.write_bytes(CIPHER.encrypt(f"other: 1\n{kept}"))
    with pytest.raises(MessinaError, match="where you keep it"):
        generate.rotate(vault, ["messina_connect_password"])
    assert stored(vault) == f"other: 1\n{kept}"
