---
_messina_tls: /etc/messina/tls
_messina_system_trust: /etc/ssl/certs/ca-certificates.crt

_messina_scylla_is_ours: "{{ messina_scylla_hosts[:1] | map('extract', hostvars) | map(attribute='scylla_managed', default=true) | map('bool') is any }}"
_messina_drill_is_ours: "{{ messina_drill_hosts[:1] | map('extract', hostvars) | map(attribute='scylla_managed', default=true) | map('bool') is any }}"
_messina_has_own_services: "{{ _messina_scylla_is_ours or _messina_drill_is_ours or _messina_replication_hosts | length > 0 or _messina_has_prometheus }}"
_messina_outside:
  scylla: "{{ messina_outside_scylla }}"
  kafka: "{{ messina_outside_kafka }}"
  registry: "{{ messina_outside_registry }}"
  postgres: "{{ messina_outside_postgres }}"

_messina_authorities: >-
  {%- set found = {'ca': messina_ca_certificate} if _messina_has_own_services else {} -%}
  {%- for service, given in _messina_outside.items() if 'ca' in given -%}
  {%- set _ = found.update({service ~ '-ca': given.ca}) -%}
  {%- endfor -%}
  {{ found }}

# By service, what its clients trust: a path less its .pem or .p12. Empty is the system's.
_messina_trust:
  scylla: "{{ _messina_tls ~ '/ca' if _messina_scylla_is_ours else (_messina_tls ~ '/scylla-ca' if 'ca' in messina_outside_scylla else '') }}"
  kafka: "{{ _messina_tls ~ '/ca' if not messina_outside_kafka else (_messina_tls ~ '/kafka-ca' if 'ca' in messina_outside_kafka else '') }}"
  registry: "{{ _messina_tls ~ '/ca' if not messina_outside_registry else (_messina_tls ~ '/registry-ca' if 'ca' in messina_outside_registry else '') }}"
  postgres: "{{ _messina_tls ~ '/ca' if not messina_outside_postgres else (_messina_tls ~ '/postgres-ca' if 'ca' in messina_outside_postgres else '') }}"
_messina_trusted_files: "{{ [_messina_tls ~ '/'] | product(_messina_authorities | list, ['.pem']) | map('join') }}"

# Of the stores that messina.stack.tls_identity and tls_trust write. It is no secret.
_messina_store_password: messina
# Another cluster that shares the authority has other subjects.
_messina_subject_suffix: ".{{ (messina_cluster_name | hash('sha256'))[:12] }}.messina"
