---
scylla_managed: false
messina_cluster_name: ledger # as in scylla.yaml

# Messina logs in as the superuser `admin`, which the cluster must already have.
messina_scylla_admin_password: "{{ lookup('ansible.builtin.env', 'SCYLLA_ADMIN_PASSWORD') }}"

messina_backup_repository: s3://example-backups/ledger
messina_backup_region: eu-west-1
