---
messina_cluster_name: ledger # as in scylla.yaml

messina_scylla_admin_user: admin # a superuser that the cluster already has
messina_scylla_admin_password: "{{ lookup('ansible.builtin.env', 'SCYLLA_ADMIN_PASSWORD') }}"

messina_outside_scylla:
  tls: true # false, for nodes that have none, sends the password as plain text
  # If the system does not trust the nodes' authority:
  # ca: "{{ lookup('ansible.builtin.file', '/path/to/ca.pem') }}"

# Without messina_backup_access_key and messina_backup_secret_key, the nodes' instance role is used.
messina_backup_repository: s3://example-backups/ledger
messina_backup_region: eu-west-1

# No backup is from before `messina secrets init`, so refuse any repository that is not encrypted.
messina_backup_allow_unencrypted: false
postgres_backup_allow_unencrypted: false
