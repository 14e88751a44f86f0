---
argument_specs:
  main:
    short_description: Keep a replica and a history of ScyllaDB tables in PostgreSQL
    description:
      - Applies C(messina_tables), which decides the CDC options, topics, subjects, connectors,
        PostgreSQL tables and first backfills.
      - Runs the services that capture, promote and scan, and schedules reconciliation.
    options:
      pipeline_sink_settings:
        description: Settings for each table's JDBC sink connector, merged last.
        type: dict
        default: {}
      pipeline_connector_settings:
        description: Settings for the vendor's connector of each table that has one, merged last.
        type: dict
        default: {}
      pipeline_connector_repair_schedule:
        description: When to reconcile and repair the tables of the vendor's connector, as systemd's C(OnCalendar).
        type: str
        default: hourly
      pipeline_connector_delete_percent:
        description: What percentage of such a table's replica one repair may delete. By default, V(10).
        type: int
      pipeline_reconcile_schedule:
        description: When to reconcile every table, as systemd's C(OnCalendar). Empty is never.
        type: str
        default: "*-*-* 04:30"
      pipeline_reconcile_repair:
        description: Whether the scheduled reconciliation repairs what it finds. It deletes a tenth of a table at most, and only rows that history keeps.
        type: bool
        default: true
      pipeline_reconcile_rate:
        description: The most rows that the scheduled reconciliation reads in a second, on each host.
        type: int
        default: 50000
      pipeline_verify_schedule:
        description: When to check every version in history against its seal, as systemd's C(OnCalendar). Empty is never.
        type: str
        default: Wed 07:00
      pipeline_compiled:
        description: Whether to install a C compiler, without which comparisons are slower.
        type: bool
        default: true
  remove:
    short_description: Remove what a stopped table has left, for messina.stack.remove_table
    options:
      remove_table:
        description: The table, as C(keyspace.table).
        type: str
      remove_confirm:
        description: The cluster's name, as consent.
        type: str
      remove_cdc:
        description: Whether to switch CDC off and drop the log. By default, only if Messina switched it on.
        type: bool
