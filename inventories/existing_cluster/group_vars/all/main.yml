---
scylla_managed: false
messina_cluster_name: ledger # as in scylla.yaml

messina_scylla_admin_user: admin # a superuser that the cluster already has
messina_scylla_admin_password: "{{ lookup('ansible.builtin.env', 'SCYLLA_ADMIN_PASSWORD') }}"

# Messina connects with TLS. If the system does not trust the nodes' authority:
# messina_outside_scylla: { ca: "{{ lookup('ansible.builtin.file', '/path/to/ca.pem') }}" }
# If the nodes have no TLS, and the password may cross your network as plain text:
# messina_outside_scylla: { tls: false }

# Without messina_backup_access_key and messina_backup_secret_key, the nodes' instance role is used.
messina_backup_repository: s3://example-backups/ledger
messina_backup_region: eu-west-1
