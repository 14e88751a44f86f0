---
_messina_production: "{{ messina_profile == 'production' }}"
_messina_supported_systems: [Debian 12, Debian 13, Ubuntu 22, Ubuntu 24]
_messina_system: "{{ ansible_facts['distribution'] }} {{ ansible_facts['distribution_major_version'] }}"
_messina_is_debian: "{{ ansible_facts['os_family'] == 'Debian' }}"
# Such a host gets only Messina's own files, so it may run any Linux.
_messina_only_backs_up: "{{ not scylla_managed | default(true) | bool and inventory_hostname not in _messina_replication_hosts + messina_monitoring_hosts }}"
_messina_replication_hosts: >-
  {{ messina_kafka_hosts + messina_schema_registry_hosts + messina_kafka_connect_hosts
     + messina_postgres_hosts + messina_pipeline_hosts }}

# For every unit that Messina writes. Each adds what it may write to, and its capabilities.
_messina_hardening: "{{ lookup('ansible.builtin.file', _messina_roles ~ '/messina/files/hardening.conf') }}"

_messina_venv: /opt/messina/venv
_messina_python: "{{ _messina_venv }}/bin/python"

# Another host's role defaults are out of sight, so this repeats that of messina_address.
_messina_addresses: >-
  {%- set found = {} -%}
  {%- for host in groups['all'] -%}
  {%- set own = hostvars[host] -%}
  {%- set _ = found.update({host: own.messina_address | default(own.ansible_host) | default(host)}) -%}
  {%- endfor -%}
  {{ found }}

# After tasks/current.yml: the host lacks nothing but a list of tables.
_messina_is_current: "{{ _messina_currency.rc | default(3) == 0 }}"

# After tasks/service.yml: false in a check that would have had to start the service.
_messina_service_ready: "{{ not ansible_check_mode or not (_messina_service_run is skipped or _messina_service_run is changed) }}"
