---
_messina_production: "{{ messina_profile == 'production' }}"
_messina_supported_systems: [Debian 12, Debian 13, Ubuntu 22, Ubuntu 24]
_messina_system: "{{ ansible_facts['distribution'] }} {{ ansible_facts['distribution_major_version'] }}"

_messina_venv: /opt/messina/venv
_messina_python: "{{ _messina_venv }}/bin/python"

# Debian 12 stops at Java 17, and Debian 13 starts at 21.
_messina_java_version: "{{ 17 if _messina_system == 'Debian 12' else 21 }}"
_messina_java_package: openjdk-{{ _messina_java_version }}-jre-headless
_messina_debian_architecture: "{{ 'arm64' if ansible_facts['architecture'] == 'aarch64' else 'amd64' }}"
_messina_java: /usr/lib/jvm/java-{{ _messina_java_version }}-openjdk-{{ _messina_debian_architecture }}/bin/java

# Another host's role defaults are out of sight, so this repeats that of messina_address.
_messina_addresses: >-
  {%- set found = {} -%}
  {%- for host in groups['all'] -%}
  {%- set own = hostvars[host] -%}
  {%- set _ = found.update({host: own.messina_address | default(own.ansible_host) | default(host)}) -%}
  {%- endfor -%}
  {{ found }}
