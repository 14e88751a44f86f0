---
argument_specs:
  table:
    short_description: Take a table or a keyspace back to a backup or an instant
    description:
      - Stop the table's writers first, unless you name keys. Check mode prints the plan.
    options:
      recovery_table:
        description: The table as it was backed up, such as C(trading.balance_ledger).
        type: str
      recovery_keyspace:
        description: Instead of one table, all that the backup has of this keyspace.
        type: str
      recovery_backup:
        description: A backup's id. The default is the newest that leads to C(recovery_until).
        type: str
      recovery_into:
        description: Restore under this name, and leave the live table alone.
        type: str
      recovery_until:
        description: An ISO 8601 time with its zone, V(latest), or V(backup) for no replay. Needed to overwrite a table.
        type: raw
      recovery_confirm:
        description: The cluster's name. Needed to overwrite a table.
        type: str
      recovery_keys:
        description: Undo a mistake only under these keys, each a mapping of columns to values.
        type: raw
      recovery_mistake_until:
        description: When the mistake under C(recovery_keys) ended. The default is each key's first delete.
        type: raw
      recovery_ignore_writers:
        description: Go on though the table is being written to. Those writes are lost.
        type: bool
      recovery_accept_inexact:
        description: Overwrite the table though the plan says that the result is not exact.
        type: bool
      recovery_from:
        description: The C(cluster_name) in C(messina_backup_source), to restore from that cluster's backups.
        type: str
      recovery_without_columns:
        description: Columns whose values are not restored. Only with C(recovery_from) or C(recovery_into).
        type: list
        elements: str
  view:
    short_description: Rebuild a materialized view from its base table
    options:
      recovery_view:
        description: The view, such as C(trading.user_balances_by_user). Always needed.
        type: str
  replica:
    short_description: Restore PostgreSQL, for messina.stack.recovery.replica
    options:
      recovery_confirm:
        description: The cluster's name. Always needed.
        type: str
      recovery_until:
        description: An ISO 8601 time at which to stop the WAL, or V(latest), the default.
        type: raw
      recovery_postgres_restored:
        description: Whether you have restored PostgreSQL already, by your own means.
        type: bool
  pipeline:
    short_description: Take a step of messina.stack.recovery.replica or stream
    options:
      recovery_wait_seconds:
        description: How long to wait for the tables to catch up. The default is an hour.
        type: int
  node:
    short_description: Empty a node that messina.stack.recovery.node then fills from its peers
    options:
      recovery_node:
        description: The node's name in the inventory. Always needed.
        type: str
      recovery_keep_files:
        description: Whether to keep the node's files for 14 days, the default. V(false) deletes them, for a disk that is over half full.
        type: bool
      recovery_confirm:
        description: The cluster's name. Always needed.
        type: str
