"""Generate the secrets that an inventory lacks, and replace those that it has."""

import re
import secrets
from collections.abc import Sequence
from pathlib import Path

from messina.core.errors import MessinaError
from messina.provision.secrets.variables import (
    CA_CERTIFICATE,
    CA_KEY,
    HASH_KEY,
    NEXT_CA_KEY,
    PASSPHRASES,
    PASSWORDS,
    PREVIOUS_SCYLLA_ADMIN,
    SCYLLA_ADMIN,
)
from messina.provision.secrets.vault import Vault
from messina.provision.tls import authority, pem

_RANDOM_BYTES = 20
# In messina_backup_settings and postgres_backup_settings, these do the same.
_KEYS_IN_SETTINGS = dict(zip(PASSPHRASES, ("encryption_key", "repo1-cipher-pass"), strict=True))


def init(vault: Vault) -> list[str]:
    """Add each secret that no file of the inventory defines, and return the names added."""
    # The Vault file could outrank a definition elsewhere, such as a lookup, and so replace it.
    text = "\n".join(vault.plain_text(path) for path in _variable_files(vault.inventory))
    new = {name: _password() for name in (*PASSWORDS, HASH_KEY) if not _defines(text, name)}
    if not (_defines(text, CA_CERTIFICATE) or _defines(text, CA_KEY)):
        new[CA_CERTIFICATE], new[CA_KEY] = authority.new()
    return vault.add(new | _passphrases(text))


def _passphrases(text: str) -> dict[str, str]:
    """An inventory that has a password may have run, and so have unencrypted backups."""
    may_have_run, new = any(_defines(text, name) for name in PASSWORDS), {}
    for name, allowance in PASSPHRASES.items():
        if not (_defines(text, name) or _defines(text, _KEYS_IN_SETTINGS[name])):
            new[name] = _password()
            if may_have_run and not _defines(text, allowance):
                new[allowance] = "true"
    return new


def rotate(vault: Vault, names: Sequence[str]) -> None:
    stored = vault.read()
    for name in names:
        if name not in PASSWORDS:
            raise MessinaError(f"{name} is not a password", f"Name any of {', '.join(PASSWORDS)}.")
        _require_stored(vault, stored, name)
    new = {name: _password() for name in names}
    if SCYLLA_ADMIN in new:
        # Nothing else can log in to change it. All are kept: one may not have been applied.
        earlier = stored.get(PREVIOUS_SCYLLA_ADMIN) or []
        vault.replace({**new, PREVIOUS_SCYLLA_ADMIN: [stored[SCYLLA_ADMIN], *earlier]})
    else:
        vault.replace(new)


def rotate_authority(vault: Vault) -> int:
    """Take the next of three steps, each of which hosts can follow one at a time. Say which."""
    stored = vault.read()
    for name in (CA_CERTIFICATE, CA_KEY):
        _require_stored(vault, stored, name)
    signing, *others = pem.certificates(stored[CA_CERTIFICATE], CA_CERTIFICATE)
    if len(others) > 1 or not all(map(authority.is_ours, [signing, *others])):
        raise MessinaError(
            "This authority was not made by Messina", "docs/security.md gives the steps by hand."
        )
    if NEXT_CA_KEY in stored:
        both = pem.of_certificates([*others, signing])
        vault.replace({CA_CERTIFICATE: both, CA_KEY: stored[NEXT_CA_KEY], NEXT_CA_KEY: None})
        return 2
    if others:
        vault.replace({CA_CERTIFICATE: pem.of_certificates([signing])})
        return 3
    certificate, key = authority.new()
    vault.replace({CA_CERTIFICATE: pem.of_certificates([signing]) + certificate, NEXT_CA_KEY: key})
    return 1


def _require_stored(vault: Vault, stored: dict[str, object], name: str) -> None:
    value = stored.get(name)
    if not isinstance(value, str) or "{{" in value or value.startswith("$ANSIBLE_VAULT"):
        raise MessinaError(
            f"{vault.path} does not hold {name} itself",
            "Change the password in the file or the store where you keep it.",
        )


def _password() -> str:
    return secrets.token_hex(_RANDOM_BYTES)


def _variable_files(inventory: Path) -> list[Path]:
    found = [*inventory.glob("*"), *inventory.glob("group_vars/**/*")]
    found += inventory.glob("host_vars/**/*")
    suffixes = ("", ".yml", ".yaml", ".json", ".ini")
    return [p for p in found if p.is_file() and p.suffix in suffixes and p.name[0] != "."]


def _defines(text: str, name: str) -> bool:
    return re.search(rf"""^[^#;\n]*\b{name}["']?\s*[:=]""", text, re.MULTILINE) is not None
