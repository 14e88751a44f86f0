---
argument_specs:
  main:
    short_description: Keep a replica and a history of ScyllaDB tables in PostgreSQL
    description:
      - Applies C(messina_tables), which decides the CDC options, topics, subjects, connectors,
        PostgreSQL tables and first backfills.
      - Runs the services that capture, promote and scan.
    options:
      pipeline_sink_settings:
        description: Settings for each table's JDBC sink connector, merged last.
        type: dict
        default: {}
