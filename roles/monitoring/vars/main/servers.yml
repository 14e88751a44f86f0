---
_monitoring_directory: /etc/messina/prometheus
_monitoring_alertmanager: 127.0.0.1:9095 # its usual port is a Kafka controller's

_monitoring_limits: >-
  {{ {'lag_seconds': 300, 'backup_hours': 25, 'backup_floor_mb': 10, 'archive_seconds': 900,
      'reconcile_hours': 50, 'drill_days': 35, 'verify_days': 9, 'node_repair_days': 9, 'certificate_days': 30} | combine(monitoring_thresholds) }}

# Paths are relative to the file that holds these.
_monitoring_scrape_configs: >-
  {%- set jobs = [] -%}
  {%- for name, relay in ({'': {'hosts': _messina_watched_hosts}} | combine(_monitoring_relays)).items() if relay.hosts -%}
  {%- set targets = [] -%}
  {%- for host in relay.hosts if host in _messina_watched_hosts -%}
  {%- set _ = targets.append({'targets': [_messina_exporter_places[host]], 'labels': {'instance': host, 'cluster': messina_cluster_name}}) -%}
  {%- endfor -%}
  {%- set _ = jobs.append({
        'job_name': 'messina' ~ ('-' ~ name if name else ''), 'metrics_path': '/metrics' ~ ('/' ~ name if name else ''),
        'scrape_interval': '60s' if name else '15s', 'scheme': 'https', 'tls_config': {'ca_file': 'ca.pem'},
        'basic_auth': {'username': 'messina', 'password_file': 'password'}, 'honor_labels': not name, 'static_configs': targets}) -%}
  {%- endfor -%}
  {{ jobs }}
_monitoring_rules: "{{ lookup('ansible.builtin.template', _messina_roles ~ '/monitoring/templates/rules.yml.j2') }}"
_monitoring_runbook: "{{ lookup('ansible.builtin.template', _messina_roles ~ '/monitoring/templates/alerts.html.j2') }}"

_monitoring_prometheus:
  global: { evaluation_interval: "{{ '15s' if _messina_production else '5s' }}" }
  rule_files: [rules.yml]
  alerting: { alertmanagers: [{ static_configs: [{ targets: ["{{ _monitoring_alertmanager }}"] }] }] }
  scrape_configs: "{{ _monitoring_scrape_configs + [{'job_name': 'alertmanager', 'static_configs': [{'targets': [_monitoring_alertmanager]}]}] }}"
_monitoring_web:
  tls_server_config: { cert_file: "{{ _messina_tls }}/prometheus.pem", key_file: "{{ _messina_tls }}/prometheus.pem" }
  basic_auth_users: { messina: "{{ _monitoring_hashed.stdout }}" }
# A fixed salt, so that a second run changes nothing.
_monitoring_salt: $2b$10${{ (('monitoring:' ~ messina_cluster_name) | hash('sha256'))[:21] }}.

_monitoring_pagerduty:
  routing_key: "{{ monitoring_pagerduty_key | default('') }}"
  description: !unsafe "{{ range $n, $alert := .Alerts.Firing }}{{ if $n }}; {{ end }}{{ $alert.Annotations.summary }}{{ end }}" # noqa: jinja[invalid]
  severity: !unsafe "{{ .CommonLabels.severity }}"
  source: "{{ messina_cluster_name }}"
  client: Messina
  links: [{ href: !unsafe "{{ .CommonAnnotations.runbook_url }}", text: Runbook }]
_monitoring_receiver: >-
  {{ ({'pagerduty_configs': [_monitoring_pagerduty | combine({'url': monitoring_pagerduty_url} if monitoring_pagerduty_url is defined else {})]}
      if _monitoring_pagerduty.routing_key else {}) | combine(monitoring_receiver | default({})) }}
_monitoring_heartbeat: "{{ [{'url': monitoring_heartbeat_url, 'send_resolved': false}] if monitoring_heartbeat_url is defined else [] }}"
_monitoring_routing:
  route:
    receiver: on-call
    group_by: [cluster, alertname, unit, service, name]
    group_wait: "{{ '30s' if _messina_production else '1s' }}"
    group_interval: "{{ '5m' if _messina_production else '5s' }}"
    routes:
      - { receiver: heartbeat, matchers: [alertname=MessinaHeartbeat], group_interval: 1m, repeat_interval: 50s }
      # A second table's must page again. The other alerts of tables tend to have one cause.
      - { matchers: ["alertname=~Messina(DeadLetters|SchemaChangeBlocked|RepairFailed)"], group_by: [cluster, alertname, table] }
  receivers:
    - "{{ _monitoring_receiver | combine({'name': 'on-call'}) }}"
    - { name: heartbeat, webhook_configs: "{{ _monitoring_heartbeat }}" }
