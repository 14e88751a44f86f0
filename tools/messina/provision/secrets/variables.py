"""The inventory's secrets. No argument spec lists them, since Ansible prints what fails one."""

PASSWORDS = (
    "messina_scylla_admin_password",
    "messina_scylla_pipeline_password",
    "messina_postgres_admin_password",
    "messina_postgres_pipeline_password",
    "messina_postgres_sink_password",
    "messina_postgres_registry_password",
    "messina_kafka_admin_password",
    "messina_kafka_connect_password",
    "messina_kafka_pipeline_password",
    "messina_registry_password",
    "messina_registry_reader_password",
    "messina_connect_password",
    "messina_monitoring_password",
)
"""`messina secrets init` generates these."""

HASH_KEY = "messina_hash_key"
"""It generates this too. It cannot be rotated, since what it has hashed is gone."""

PASSPHRASES = {
    "messina_backup_encryption_key": "messina_backup_allow_unencrypted",
    "postgres_backup_passphrase": "postgres_backup_allow_unencrypted",
}
"""And these, each with the switch that keeps in use a repository that was begun without it."""

CA_CERTIFICATE, CA_KEY, NEXT_CA_KEY = (
    "messina_ca_certificate",
    "messina_ca_key",
    "messina_ca_next_key",
)
SCYLLA_ADMIN, PREVIOUS_SCYLLA_ADMIN = PASSWORDS[0], "messina_scylla_admin_previous_passwords"

OTHERS = (
    HASH_KEY,
    CA_KEY,
    NEXT_CA_KEY,
    PREVIOUS_SCYLLA_ADMIN,
    "messina_host_key",
    "messina_scylla_client_key",
    "messina_backup_access_key",
    "messina_backup_secret_key",
    "messina_backup_encryption_key",
    "messina_backup_previous_encryption_key",
    "messina_backup_copy",
    "messina_backup_source",
    "monitoring_pagerduty_key",
    "monitoring_heartbeat_url",
    "monitoring_receiver",
)
