---
# meta/argument_specs.yml describes each variable.
postgres_clients: "{{ _messina_addresses.values() | list }}"
postgres_extra_clients: []
postgres_superuser_clients: []
postgres_settings: {}
postgres_backup: "{{ _messina_has_backup }}"
postgres_backup_schedule:
  full: 0 1 * * 0
  diff: 0 1 * * 1-6
postgres_backup_verify_schedule: 0 2 * * 3
postgres_backup_passphrase: ""
postgres_backup_allow_unencrypted: false
postgres_backup_settings: {}
postgres_backup_adopt: false
