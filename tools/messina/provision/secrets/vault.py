"""An inventory's Vault file, `group_vars/all/vault.yml`."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from ansible import constants
from ansible.errors import AnsibleError
from ansible.parsing.dataloader import DataLoader
from ansible.parsing.vault import VaultLib, get_file_vault_secret, is_encrypted

from messina.core.errors import MessinaError
from messina.core.files import replace_file


class _Dumper(yaml.SafeDumper):
    """Writes PEM as it is, and not folded."""

    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


class Vault:
    def __init__(self, inventory: Path, password_file: Path | None = None) -> None:
        """Without `password_file`, use the one that Ansible's environment or settings name."""
        if not inventory.is_dir():
            raise MessinaError(
                f"{inventory} is not a directory", "Name the directory that holds the hosts file."
            )
        self.inventory = inventory
        self.path = inventory / "group_vars" / "all" / "vault.yml"
        self._cipher = _cipher(password_file or constants.DEFAULT_VAULT_PASSWORD_FILE)

    def read(self) -> dict[str, Any]:
        return self._parse(self._text())

    def add(self, values: Mapping[str, str]) -> list[str]:
        """Store the values whose names are new, and return those names. Nothing is replaced."""
        present = self.read()
        new = {name: value for name, value in values.items() if name not in present}
        if new:
            self.replace(new)
        return list(new)

    def replace(self, values: Mapping[str, Any]) -> None:
        """None removes a variable. The owner's comments and other lines stay as they are."""
        text = self._text()
        wanted = {k: v for k, v in {**self._parse(text), **values}.items() if v is not None}
        for name in values:
            text = re.sub(rf"^{name}\s*:.*\n?(?:[ -].*\n?)*", "", text, flags=re.MULTILINE)
        if new := {name: value for name, value in values.items() if value is not None}:
            text = f"{text.rstrip()}\n{yaml.dump(new, Dumper=_Dumper, sort_keys=False)}".lstrip()
        if self._parse(text) != wanted:
            raise MessinaError(
                f"Cannot edit {self.path}",
                "Rewrite the file with one variable on each line, using `ansible-vault edit`.",
            )
        self._write(text)

    def plain_text(self, path: Path) -> str:
        """Return a file of the inventory, decrypted if need be."""
        try:
            content = path.read_bytes()
            if is_encrypted(content):
                content = self._cipher.decrypt(content)
        except OSError as error:
            raise MessinaError(
                f"Cannot read {path}: {error.strerror}", "Check the file's owner and permissions."
            ) from error
        except AnsibleError:
            raise MessinaError(
                f"The Vault password does not open {path}",
                "Give the password that the file was encrypted with.",
            ) from None
        return content.decode(errors="replace")

    def _text(self) -> str:
        return self.plain_text(self.path) if self.path.exists() else ""

    def _parse(self, text: str) -> dict[str, Any]:
        try:
            # BaseLoader keeps values as text, and accepts Ansible's tags.
            values = yaml.load(text, yaml.BaseLoader) or {}
        except yaml.YAMLError:
            values = None
        if not isinstance(values, dict):
            raise MessinaError(
                f"{self.path} is not a YAML mapping with one variable a line",
                "Correct the file with `ansible-vault edit`.",
            )
        return values

    def _write(self, text: str) -> None:
        for shadowed in self.inventory.glob("group_vars/all.*"):
            if shadowed.suffix in constants.YAML_FILENAME_EXTENSIONS:
                raise MessinaError(
                    f"Ansible would ignore {shadowed} once {self.path.parent} exists",
                    "Move the file into that directory first.",
                )
        try:
            replace_file(self.path.resolve(), [self._cipher.encrypt(text)])
        except OSError as error:
            raise MessinaError(
                f"Cannot write {self.path}: {error.strerror}",
                "Check that you may write to the file's directory.",
            ) from error


def _cipher(password_file: Path | str | None) -> Any:
    hint = (
        "Name a file that holds the password with --vault-password-file or"
        " ANSIBLE_VAULT_PASSWORD_FILE."
    )
    if not password_file:
        raise MessinaError("No Vault password was given", hint)
    try:
        secret = get_file_vault_secret(filename=str(password_file), loader=DataLoader())
        secret.load()
    except AnsibleError as error:
        raise MessinaError(f"Cannot get the Vault password: {error}", hint) from None
    return VaultLib([(constants.DEFAULT_VAULT_IDENTITY, secret)])
