---
# `messina secrets init INVENTORY_DIR` writes the passwords to vault.yml, beside this file.
messina_cluster_name: trial
messina_profile: development
messina_backup_repository: /var/backups # A directory must exist already. This one dies with the host.

# Anywhere else in the inventory's directory, Ansible would read the file as a list of hosts.
scylla_cql_files:
  - "{{ inventory_dir }}/group_vars/scylla/schema.cql"
messina_tables:
  - name: trading.balance_ledger
    sequence_column: seq
