---
# Services whose own metrics have no login. Each stays on loopback, and the host's exporter relays it.
_monitoring_relays:
  node: { port: 9743, hosts: "{{ _messina_watched_hosts | reject('in', _monitoring_foreign_nodes) }}" }
  postgres: { port: 9744, hosts: "{{ messina_postgres_hosts }}" }
  kafka: { port: "{{ _messina_jmx_ports.kafka }}", hosts: "{{ messina_kafka_hosts }}" }
  connect: { port: "{{ _messina_jmx_ports.connect }}", hosts: "{{ messina_kafka_connect_hosts }}" }
  registry: { port: 9000, hosts: "{{ messina_schema_registry_hosts }}" }
  scylla: { port: 9180, hosts: "{{ messina_scylla_hosts if _messina_scylla_is_ours else [] }}" }
_monitoring_foreign_nodes: "{{ [] if _messina_scylla_is_ours else messina_scylla_hosts | reject('in', _messina_replication_hosts + messina_monitoring_hosts) }}"
_monitoring_own_relays: >-
  {%- set found = {} -%}
  {%- for name, relay in _monitoring_relays.items() if inventory_hostname in relay.hosts and _messina_has_prometheus -%}
  {%- set _ = found.update({name: 'http://127.0.0.1:%d/metrics' | format(relay.port)}) -%}
  {%- endfor -%}
  {{ found }}

_monitoring_is_server: "{{ inventory_hostname in messina_monitoring_hosts }}"
_monitoring_is_own_node: "{{ _messina_is_node and _messina_scylla_is_ours }}"
_monitoring_is_postgres: "{{ inventory_hostname in messina_postgres_hosts }}"
_monitoring_postgres_state: "{{ _messina_postgres_backup_status | dirname }}"
_monitoring_verifies_postgres: >-
  {{ _monitoring_is_postgres and postgres_backup | default(_messina_has_backup) | bool and postgres_backup_verify_schedule | default('-') | length > 0 }}
_monitoring_java_units: >-
  {{ (['kafka'] if inventory_hostname in messina_kafka_hosts else []) + (['kafka-connect'] if inventory_hostname in messina_kafka_connect_hosts else [])
     + (['schema-registry'] if inventory_hostname in messina_schema_registry_hosts else []) }}
_monitoring_timed_jobs: >-
  {{ (['messina-node-repair'] if _monitoring_is_own_node else [])
     + (['messina-reconcile', 'messina-repair-sources', 'messina-verify-history'] if _messina_is_pipeline else []) }}

_monitoring_exporter:
  version: 1
  port: "{{ messina_exporter_port }}"
  identity: "{{ _messina_tls }}/exporter.pem"
  password: { file: /etc/messina/exporter/password }
  units: >-
    {{ (['scylla-server'] if _monitoring_is_own_node else []) + (['messina-agent'] if _messina_is_node and _messina_has_backup else [])
       + (['cron'] if _messina_has_backup and (_monitoring_is_own_node or _monitoring_is_postgres) else [])
       + (['messina-capture', 'messina-promote', 'messina-scan', 'messina-metrics'] if _messina_is_pipeline else [])
       + (['messina-archive'] if _messina_archives_events else [])
       + _monitoring_java_units + _monitoring_timed_jobs | product(['.timer']) | map('join')
       + (['messina-prometheus', 'messina-alertmanager'] if _monitoring_is_server else []) }}
  jobs: >-
    {{ dict(_monitoring_timed_jobs | product([none]))
       | combine({'messina-postgres-backup': _messina_postgres_backup_status} if _monitoring_is_postgres else {},
                 {'messina-postgres-verify': _monitoring_postgres_state ~ '/verify-status'} if _monitoring_verifies_postgres else {},
                 {'messina-drill': _messina_drill_status, 'messina-verify-backup': _messina_verify_status}
                 if messina_scylla_hosts[:1] == [inventory_hostname] else {}) }}
  successes: >-
    {{ {} | combine(
         {'messina-node-repair': ['/var/lib/messina-node-repair/succeeded', '/etc/systemd/system/messina-node-repair.service']}
         if _monitoring_is_own_node and scylla_repair_schedule | default('-') else {},
         {'messina-postgres-verify': [_monitoring_postgres_state ~ '/verified', '/etc/cron.d/messina-postgres']}
         if _monitoring_verifies_postgres else {}) }}
  certificates: >-
    {{ _messina_trusted_files + [_messina_tls ~ '/'] | product(
         ['exporter'] + _monitoring_java_units + (['scylla'] if _monitoring_is_own_node else []) + (['postgres'] if _monitoring_is_postgres else [])
         + (['prometheus'] if _monitoring_is_server else []), ['.crt']) | map('join')
       + ([_messina_secrets_directory ~ '/scylla_client_certificate']
          if _messina_has_client_certificate and (_messina_is_pipeline or _messina_is_node and _messina_has_backup) else []) }}
  disks: >-
    {{ ['/'] + ([_messina_node.data_directory | default('/var/lib/scylla/data')] if _messina_is_node else [])
       + ([kafka_data_directory | default('/var/lib/kafka')] if inventory_hostname in messina_kafka_hosts else [])
       + (['/var/lib/postgresql'] if _monitoring_is_postgres else []) }}
  scylla_api: "{{ _messina_node.api_url | default('http://127.0.0.1:10000') if _messina_is_node else none }}"
  agent_metrics: >-
    {{ _messina_node.metrics_file | default('/var/lib/prometheus/node-exporter/messina-backup.prom')
       if _messina_is_node and _messina_has_backup else none }}
  pipeline: "{{ _monitoring_metrics_socket if _messina_is_pipeline else none }}"
  relays: "{{ _monitoring_own_relays }}"
