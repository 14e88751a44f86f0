"""`messina secrets`."""

from pathlib import Path
from typing import Annotated

import typer

from messina.cli.common import Config, Json, emit
from messina.errors import MessinaError

app = typer.Typer(help="Manage an inventory's passwords.", no_args_is_help=True)


@app.command()
def init(
    inventory: Annotated[Path, typer.Argument(metavar="INVENTORY_DIR")],
    vault_password_file: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Default: the one that Ansible would use."),
    ] = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Generate the missing passwords into group_vars/all/vault.yml. None is ever replaced."""
    try:
        from messina.provision import secrets
        from messina.provision.vault import Vault
    except ModuleNotFoundError as error:
        raise MessinaError(
            f"This command needs {error.name}, which is not installed", "Run it on the controller."
        ) from error

    vault = Vault(inventory, vault_password_file)
    added = secrets.init(vault)
    text = f"Added {len(added)} passwords to {vault.path}." if added else "No password is missing."
    emit({"file": vault.path, "added": added}, text, as_json=as_json)
