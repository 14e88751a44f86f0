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
        description: More of the same, such as the controller. Each of C(messina_readers) has its own.
        type: list
        elements: str
        default: []
      postgres_superuser_clients:
        description: Those from which C(postgres) may log in with its password. Otherwise it has only the server's socket.
        type: list
        elements: str
        default: []
      postgres_settings:
        description: Keys of postgresql.conf, which win over the role's own. The server restarts if one needs it.
        type: dict
        default: {}
      postgres_backup:
        description:
          - Have pgBackRest keep backups and WAL under C(postgres/) in the backup repository.
          - By default, whenever the inventory names one.
        type: bool
      postgres_backup_schedule:
        description: Cron's five fields for C(full), C(diff) and C(incr) backups. By default a weekly full and a daily diff.
        type: dict
      postgres_backup_verify_schedule:
        description: When to read every byte of the backups and their WAL, as cron's five time fields. Empty is never.
        type: str
        default: 0 2 * * 3
      postgres_backup_passphrase:
        description: Encrypts them. C(messina secrets init) generates it, and it cannot be changed later.
        type: str
        default: ""
      postgres_backup_allow_unencrypted:
        description: Go on without the passphrase if the backups were begun without one. New ones are still encrypted.
        type: bool
        default: false
      postgres_backup_settings:
        description: Keys of pgbackrest.conf, which win over the role's own. Null leaves one out.
        type: dict
        default: {}
      postgres_backup_adopt:
        description: Give the repository to this server, though it has another's backups. Pass it for one run.
        type: bool
        default: false
