---
# `messina secrets init INVENTORY_DIR` writes the passwords to vault.yml, beside this file.
messina_cluster_name: ledger

# Without messina_backup_access_key and messina_backup_secret_key, the nodes' instance role is used.
messina_backup_repository: s3://example-backups/ledger
messina_backup_region: eu-west-1

# /var/lib/scylla must be on XFS. Mount that yourself, or name disks for the role to erase:
# scylla_disks_to_format: [/dev/nvme1n1]

# Who else may reach PostgreSQL: this controller, if it sets messina_controller_config to run
# `messina` itself.
postgres_extra_clients: [192.0.2.128/25]

# Those who query the copy, each with a password that you add to the Vault file:
# messina_readers:
#   - {name: analyst, password: "{{ analyst_password }}", clients: [192.0.2.128/25], tables: [trading.*]}

# Alerts go to PagerDuty once the Vault file has monitoring_pagerduty_key.

# Name the tables once they exist, or let scylla_cql_files create them.
scylla_cql_files:
  - "{{ inventory_dir }}/group_vars/scylla/schema.cql"
messina_tables:
  - name: trading.balance_ledger
    sequence_column: seq
