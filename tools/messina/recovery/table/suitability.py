"""What this cluster could not load from a backup, found before anything is changed."""

from messina.backup.repository.catalog import Catalog
from messina.backup.repository.manifest import Manifest
from messina.clients.scylla.release import Release
from messina.core.errors import MessinaError
from messina.model.cql_text import names_in
from messina.model.names import TableName, spell
from messina.recovery.table.request import Request


class OtherKeyspaceError(MessinaError):
    """The table's files load only into its own keyspace."""


def check_release(
    release: Release, request: Request, manifest: Manifest, saved: Catalog, live: Catalog
) -> None:
    """Refuse what a node of that release would fail to read, or would load only in part."""
    versions = (share.scylla_version for share in manifest.shares.values())
    writer = max(map(Release.parse, versions), default=release)
    if not release.reads_files_of(writer):
        raise MessinaError(
            f"Backup {manifest.id} is from ScyllaDB {writer}, whose files {release} may not read",
            "Upgrade the cluster first, or name an older backup with recovery_backup (--backup).",
        )
    keyspace = request.target.keyspace
    if keyspace in live.replication:
        has_tablets = live.uses_tablets(keyspace)
    else:
        has_tablets = saved.uses_tablets(request.source.keyspace)
    if has_tablets and (fixed := release.tablet_load_fix):
        raise MessinaError(
            f"{spell(keyspace)} has tablets, and ScyllaDB {release} can drop rows that it loads"
            " into tablets",
            f"Upgrade to {fixed} or later, or restore into a keyspace that you have made with"
            " tablets = {'enabled': false}.",
        )


def check_keyspace(request: Request, saved: Catalog) -> None:
    """An SSTable names each user type with its keyspace, and no other keyspace's will do."""
    source = request.source
    if request.target.keyspace == source.keyspace:
        return
    user_types = set(saved.type_names(source.keyspace))
    for name, column in saved.tables[source.dotted].columns.items():
        if not column.in_key and user_types & names_in(column.type):
            raise OtherKeyspaceError(
                f"ScyllaDB cannot load {source} into another keyspace, because its column"
                f" {spell(name)} has a user-defined type",
                f"Give recovery_into (--into) another name in {spell(source.keyspace)}.",
            )


def encryption_warnings(table: TableName, manifest: Manifest) -> list[str]:
    if not any(table.dotted in share.encrypted_tables for share in manifest.shares.values()):
        return []
    return [
        f"ScyllaDB encrypted the files of {table}. No backup has its keys: each node needs them."
    ]


def password_warnings(saved: Catalog, live: Catalog) -> list[str]:
    """For a restore that brings the roles back."""
    present = {row.name for row in live.statements if row.type == "role"}
    roles = (row for row in saved.statements if row.type == "role" and row.name not in present)
    names = ", ".join(row.name for row in roles if "HASHED PASSWORD" in row.cql)
    if live.release.takes_hashed_passwords or not names:
        return []
    return [
        f"ScyllaDB {live.release} cannot take a password's hash, so {names} will have no password."
    ]
