---
# Debian reads this when it creates a cluster. It also marks the cluster as this role's.
_postgres_mark: /etc/postgresql-common/createcluster.d/messina.conf
_postgres_wanted_packages: "{{ ['postgresql', 'sudo'] + (['pgbackrest', 'cron'] if postgres_backup | bool else []) }}"
_postgres_is_installed: "{{ _postgres_packages.stdout.split() == ['installed'] * _postgres_wanted_packages | length }}"
_postgres_directory: "{{ _postgres_clusters.files[0].path | dirname }}"
_postgres_version: "{{ _postgres_directory | dirname | basename }}"
_postgres_unit: postgresql@{{ _postgres_version }}-main.service

_postgres_passwords:
  postgres: "{{ messina_postgres_admin_password }}"
  messina_pipeline: "{{ messina_postgres_pipeline_password }}"
  messina_sink: "{{ messina_postgres_sink_password }}"
  messina_registry: "{{ messina_postgres_registry_password }}"
_postgres_owners:
  messina: messina_pipeline
  messina_registry: messina_registry

_postgres_common_settings:
  listen_addresses: "{{ ['localhost', messina_address] | unique | join(',') }}"
  port: 5432
  # Each table's sink holds one, and capture takes another for each while it starts.
  max_connections: 400
  password_encryption: scram-sha-256
  ssl: true
  ssl_cert_file: "{{ _messina_tls }}/postgres.pem"
  ssl_key_file: "{{ _messina_tls }}/postgres.pem"
  # Promotion's statements are short, and compiling one costs more than running it.
  jit: false
  random_page_cost: 1.1
  wal_compression: lz4
  checkpoint_timeout: 15min
  # An error's detail, statement and parameters can hold a row's values, and no erasure reaches a log.
  log_error_verbosity: terse
  log_min_error_statement: panic
  log_parameter_max_length: 0

_postgres_development_settings:
  shared_buffers: 256MB
  work_mem: 32MB
  maintenance_work_mem: 128MB
  max_wal_size: 2GB

# A quarter of the memory for buffers leaves the rest to the page cache and the pipeline.
_postgres_production_settings:
  shared_buffers: "{{ ansible_facts['memtotal_mb'] // 1024 * 256 or 128 }}MB"
  effective_cache_size: "{{ ansible_facts['memtotal_mb'] // 1024 * 768 or 384 }}MB"
  work_mem: 64MB
  maintenance_work_mem: 512MB
  min_wal_size: 1GB
  max_wal_size: 8GB

_postgres_all_settings: >-
  {{ _postgres_common_settings | combine(
       _postgres_production_settings if _messina_production else _postgres_development_settings,
       _postgres_archive_settings if postgres_backup | bool else {},
       postgres_settings) }}

# A check cannot ask a server that it would have started, or use a runtime that it would install.
_postgres_answers: "{{ _messina_runtime_ready and not (ansible_check_mode and _postgres_service is changed) }}"
