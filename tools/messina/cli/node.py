"""`messina node`."""

import typer

from messina.cli.common import Config, Json, config_path, emit

app = typer.Typer(help="Look after the ScyllaDB node on this host.", no_args_is_help=True)


@app.command()
def repair(config: Config = None, as_json: Json = False) -> None:
    """Do this node's share of an anti-entropy repair of every table."""
    from messina.backup.cluster import anti_entropy
    from messina.config.settings import Settings, load

    path = config_path(config)
    # Only a node with backups has a configuration file.
    tables = anti_entropy.repair(load(path) if config or path.exists() else Settings())
    emit({"repaired": [*map(str, tables)]}, f"Repaired {len(tables)} table(s).", as_json=as_json)
