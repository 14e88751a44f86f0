"""`messina secrets`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from messina.cli.common import Config, Json, emit
from messina.core.errors import SITE, MessinaError
from messina.provision.secrets.variables import PASSPHRASES

if TYPE_CHECKING:
    from messina.provision.secrets.vault import Vault

app = typer.Typer(
    help="Manage an inventory's passwords and certificate authority.", no_args_is_help=True
)

_Inventory = Annotated[
    Path, typer.Argument(metavar="INVENTORY_DIR", help="The directory with hosts and group_vars.")
]
_PasswordFile = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="A file that holds the Vault's password. Default: as for Ansible."
    ),
]
_AUTHORITY_STEPS = (
    "Added a new authority to messina_ca_certificate. Give that variable's certificates to your"
    f" own clients, run {SITE}, and run this again.",
    f"The new authority now signs. Run {SITE}, and run this again.",
    f"Removed the old authority. Run {SITE}, and the change is complete.",
)


@app.command()
def init(
    inventory: _Inventory,
    vault_password_file: _PasswordFile = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Generate the missing secrets into group_vars/all/vault.yml. None is ever replaced."""
    vault = _open(inventory, vault_password_file)
    from messina.provision.secrets import generate

    added = generate.init(vault)
    text = f"Added {len(added)} secrets to {vault.path}." if added else "No secret is missing."
    if PASSPHRASES.keys() & added:
        text += (
            "\nNo backup can be read without this file. Keep a safe copy of the file and of its"
            " password."
        )
    if set(PASSPHRASES.values()) & set(added):
        text += "\nA repository that is already in use stays unencrypted: docs/backup-hardening.md."
    emit({"file": vault.path, "added": added}, text, as_json=as_json)


@app.command()
def rotate(
    inventory: _Inventory,
    names: Annotated[
        list[str], typer.Argument(metavar="VARIABLE", help="As messina_connect_password.")
    ],
    vault_password_file: _PasswordFile = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Replace some passwords in the Vault file. The playbook `site` then applies them."""
    vault = _open(inventory, vault_password_file)
    from messina.provision.secrets import generate

    generate.rotate(vault, names)
    text = f"Replaced {len(names)} password(s) in {vault.path}. Now run {SITE}."
    emit({"file": vault.path, "replaced": names}, text, as_json=as_json)


@app.command()
def rotate_ca(
    inventory: _Inventory,
    vault_password_file: _PasswordFile = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Take the next of the three steps that replace the certificate authority."""
    vault = _open(inventory, vault_password_file)
    from messina.provision.secrets import generate

    step = generate.rotate_authority(vault)
    text = f"Step {step} of 3. {_AUTHORITY_STEPS[step - 1]}"
    emit({"file": vault.path, "step": step}, text, as_json=as_json)


def _open(inventory: Path, password_file: Path | None) -> "Vault":
    try:
        from messina.provision.secrets.vault import Vault
    except ModuleNotFoundError as error:
        raise MessinaError(
            f"This command needs {error.name}, which is not installed",
            "Run this command on the controller.",
        ) from error
    return Vault(inventory, password_file)
