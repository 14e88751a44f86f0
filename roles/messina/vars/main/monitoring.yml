---
_messina_has_prometheus: "{{ messina_monitoring_hosts | length > 0 or messina_monitoring_files | length > 0 }}"
# An exporter needs the authority, which a cluster that only gets backups does not have.
_messina_watched_hosts: >-
  {{ (messina_scylla_hosts + _messina_replication_hosts + messina_monitoring_hosts) | unique | reject('in', messina_unwatched_hosts)
     if _messina_has_own_services else [] }}
_messina_is_watched: "{{ inventory_hostname in _messina_watched_hosts }}"
_messina_exporter_places: >-
  {{ dict(_messina_addresses | zip(_messina_addresses.values() | product([messina_exporter_port]) | map('join', ':'))) }}

_messina_exporters_section: "{{ {'exporters': _messina_exporters} if _messina_has_own_services else {} }}"
_messina_exporters:
  urls: "{{ dict(_messina_watched_hosts | zip(['https://'] | product(_messina_watched_hosts | map('extract', _messina_exporter_places)) | map('join'))) }}"
  password: "{{ messina_monitoring_password }}"
  ca: "{{ _messina_tls }}/ca.pem"

_messina_postgres_backup_status: /var/lib/messina-postgres-backup/status
_messina_drill_status: /var/lib/messina-drill.status
_messina_verify_status: /var/lib/messina-verify-backup.status
_messina_jmx_agent: jmx_prometheus_javaagent-1.0.1.jar
_messina_jmx_ports: { kafka: 9745, connect: 9746 }
