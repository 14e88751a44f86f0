"""Where backups go, and what a ScyllaDB node needs to take its share."""

from messina.config.fields import Section


class BackupSettings(Section):
    repository: str


class NodeSettings(Section):
    """Present only on a ScyllaDB node."""

    api_url: str = "http://127.0.0.1:10000"
