---
argument_specs:
  table:
    short_description: Restore a table from a backup
    description:
      - Stop the table's writers first. Check mode prints the plan.
    options:
      recovery_table:
        description: The table as it was backed up, such as C(trading.balance_ledger). Always needed.
        type: str
      recovery_backup:
        description: A backup's id. The default is the newest complete backup that has the table.
        type: str
      recovery_into:
        description: Restore under this name, and leave the live table alone.
        type: str
      recovery_until:
        description: V(backup) or V(latest). Needed to overwrite a table.
        type: str
      recovery_confirm:
        description: The cluster's name. Needed to overwrite a table.
        type: str
