---
messina_cluster_name: ledger

messina_outside_scylla:
  hosts: [db1.example.com, db2.example.com]
  port: 9142
  pipeline_user: replica_reader # a login that the cluster already has
  tls: true
  # If the system does not trust the nodes' authority:
  # ca: "{{ lookup('ansible.builtin.file', '/path/to/ca.pem') }}"
  # If the nodes demand one. Its key goes in messina_scylla_client_key.
  # client_certificate: "{{ lookup('ansible.builtin.file', '/path/to/client.crt') }}"
messina_scylla_pipeline_password: "{{ lookup('ansible.builtin.env', 'SCYLLA_PASSWORD') }}"

messina_tables:
  - name: trading.balance_ledger

# For PostgreSQL's backups and history's seals. ScyllaDB's backups need its nodes.
messina_backup_repository: s3://example-backups/ledger
messina_backup_region: eu-west-1

# No backup is from before `messina secrets init`, so refuse any repository that is not encrypted.
messina_backup_allow_unencrypted: false
postgres_backup_allow_unencrypted: false
