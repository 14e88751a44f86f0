---
# ScyllaDB's packages bring this program, and installing Debian's copy of it would remove them.
_monitoring_scyllas_exporter: /opt/scylladb/node_exporter/node_exporter
_monitoring_has_scyllas_exporter: >-
  {{ _monitoring_is_own_node or _monitoring_scyllas_exporter in _monitoring_found.files | default([]) | map(attribute='path') }}

_monitoring_metrics_socket: /run/messina-metrics/socket

# Under names of their own, so that whatever else uses these packages on a host is left alone.
_monitoring_all_units:
  # It has the pipeline's logins, so that the exporter, which faces the network, needs none.
  messina-metrics:
    applies: "{{ _messina_is_pipeline }}"
    description: the pipeline's metrics, for the exporter
    user: messina
    command: "{{ _messina_venv }}/bin/messina pipeline-metrics {{ _monitoring_metrics_socket }} --config {{ _messina_config_file }}"
    extra:
      - Group=messina-exporter
      - SupplementaryGroups=messina
      - RuntimeDirectory=messina-metrics
      - RuntimeDirectoryMode=0750
      - Environment=MALLOC_ARENA_MAX=2
    files: ["{{ _messina_venv }}/installed"]
  messina-exporter:
    applies: true
    user: messina-exporter
    command: "{{ _messina_venv }}/bin/messina exporter --config /etc/messina/exporter/settings.yml"
    extra: [Environment=MALLOC_ARENA_MAX=2]
    files:
      - "{{ _messina_venv }}/installed"
      - "{{ _messina_tls }}/exporter.pem"
      - /etc/messina/exporter/settings.yml
      - /etc/messina/exporter/password
  messina-node-exporter:
    applies: "{{ 'node' in _monitoring_own_relays }}"
    package: "{{ '' if _monitoring_has_scyllas_exporter else 'prometheus-node-exporter' }}"
    user: messina-node-exporter
    command: >-
      {{ _monitoring_scyllas_exporter if _monitoring_has_scyllas_exporter else '/usr/bin/prometheus-node-exporter' }}
      --web.listen-address=127.0.0.1:{{ _monitoring_relays.node.port }} --collector.disable-defaults
      {{ ['--collector.'] | product(['cpu', 'diskstats', 'filesystem', 'loadavg', 'meminfo', 'netdev', 'stat', 'time']) | map('join') | join(' ') }}
  messina-postgres-exporter:
    applies: "{{ 'postgres' in _monitoring_own_relays }}"
    package: prometheus-postgres-exporter
    user: messina-postgres-exporter
    command: /usr/bin/prometheus-postgres-exporter --web.listen-address=127.0.0.1:{{ _monitoring_relays.postgres.port }}
    extra: ['Environment="DATA_SOURCE_NAME=host=/run/postgresql user=messina-postgres-exporter dbname=postgres sslmode=disable"']
  messina-prometheus:
    applies: "{{ _monitoring_is_server }}"
    package: prometheus
    user: messina-prometheus
    command: >-
      /usr/bin/prometheus --config.file={{ _monitoring_directory }}/prometheus.yml --web.config.file={{ _monitoring_directory }}/web.yml
      --web.listen-address=:{{ monitoring_prometheus_port }} --web.external-url=https://{{ messina_address }}:{{ monitoring_prometheus_port }}
      --web.user-assets={{ _monitoring_directory }}/pages --storage.tsdb.path=/var/lib/messina-prometheus
      --storage.tsdb.retention.time={{ monitoring_retention }}
    extra: [StateDirectory=messina-prometheus]
    files: "{{ [_monitoring_directory ~ '/'] | product(['prometheus.yml', 'rules.yml', 'web.yml']) | map('join') + [_messina_tls ~ '/prometheus.pem'] }}"
  messina-alertmanager:
    applies: "{{ _monitoring_is_server }}"
    package: prometheus-alertmanager
    user: messina-alertmanager
    # Several need no gossip: PagerDuty merges their events by the key that they share.
    command: >-
      /usr/bin/prometheus-alertmanager --config.file=/etc/messina/alertmanager.yml --storage.path=/var/lib/messina-alertmanager
      --web.listen-address={{ _monitoring_alertmanager }} --cluster.listen-address=
    extra: [StateDirectory=messina-alertmanager]
    files: [/etc/messina/alertmanager.yml]
_monitoring_units: "{{ _monitoring_all_units | dict2items | selectattr('value.applies') | items2dict }}"
_monitoring_packages: "{{ _monitoring_units.values() | map(attribute='package', default='') | select }}"
