---
argument_specs:
  main:
    short_description: Run the distribution's PostgreSQL, with Messina's databases and logins
    description:
      - Needs messina_postgres_admin_password, and the same for C(pipeline), C(sink) and C(registry).
      - Refuses a host with a PostgreSQL cluster that this role did not create.
    options:
      postgres_clients:
        description:
          - The addresses, networks and host names that may connect. By default, the inventory's hosts.
          - PostgreSQL matches a name only if reverse DNS gives it.
        type: list
        elements: str
      postgres_extra_clients:
        description: More of the same, such as the controller and the replica's readers.
        type: list
        elements: str
        default: []
      postgres_settings:
        description: Keys of postgresql.conf, which win over the role's own. The server restarts if one needs it.
        type: dict
        default: {}
