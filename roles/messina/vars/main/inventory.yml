---
# What messina.stack.inventory_check and the other checks before any change are given.
_messina_groups:
  scylla: "{{ messina_scylla_hosts }}"
  drill: "{{ messina_drill_hosts }}"
  kafka: "{{ messina_kafka_hosts }}"
  schema_registry: "{{ messina_schema_registry_hosts }}"
  kafka_connect: "{{ messina_kafka_connect_hosts }}"
  postgres: "{{ messina_postgres_hosts }}"
  pipeline: "{{ messina_pipeline_hosts }}"
  monitoring: "{{ messina_monitoring_hosts }}"
_messina_all_hosts: "{{ _messina_groups.values() | flatten | unique }}"

_messina_managed_nodes: >-
  {{ (messina_scylla_hosts + messina_drill_hosts) | zip((messina_scylla_hosts + messina_drill_hosts)
     | map('extract', hostvars) | map(attribute='scylla_managed', default=true) | map('bool')) | selectattr(1) | map('first') }}

# By host, the keys of each of these. Their values may be secret.
_messina_given_keys: >-
  {%- set keys = {} -%}
  {%- for host in ansible_play_batch -%}
  {%- set _ = keys.update({host: {}}) -%}
  {%- for name in ['messina_outside_'] | product(_messina_outside) | map('join') + ['messina_kafka_client'] -%}
  {%- set _ = keys[host].update({name: hostvars[host][name] | default(lookup('ansible.builtin.vars', name)) | list}) -%}
  {%- endfor -%}
  {%- endfor -%}
  {{ keys }}

_messina_variable_names: >-
  {{ dict(_messina_all_hosts | zip(_messina_all_hosts | map('extract', hostvars) | map('list'))) }}

# Only these keys, since the rest may be secret. A value that needs a role's default is null.
_messina_replication_factors: >-
  {%- set factors = {} -%}
  {%- for role in ['kafka', 'kafka_connect'] -%}
  {%- for settings in _messina_groups[role] | map('extract', hostvars) | map(attribute=role ~ '_settings', default={}) | select('mapping') -%}
  {%- for key in settings | select('search', 'replication.factor$') -%}
  {%- set _ = factors.update({key ~ ' in ' ~ role ~ '_settings': settings[key] | default(none)}) -%}
  {%- endfor -%}
  {%- endfor -%}
  {%- endfor -%}
  {{ factors }}

_messina_plugin_counts: >-
  {{ dict(messina_kafka_connect_hosts | zip(messina_kafka_connect_hosts | map('extract', hostvars)
     | map(attribute='kafka_connect_plugins', default=[]) | map('length'))) if _messina_has_sources else {} }}

# Modules' options are logged, so each secret is only marked as given, even under a misspelt key.
_messina_checked_settings: >-
  {%- set sections = {'node': _messina_node, 'kafka': {'client': {}, 'prefix': messina_kafka_prefix}} -%}
  {%- set _ = sections.update({'scylla': _messina_scylla_without_secrets | combine({'hosts': _messina_scylla_contacts})} if _messina_cql_only else {}) -%}
  {%- for name, section in (_messina_backup_sections | combine(_messina_source_section)).items() -%}
  {%- set marks = dict(section | select('search', '(?i)key(?!spaces)|secr|pass|token|acces') | product(['a secret that is not shown'])) -%}
  {%- set _ = sections.update({name: section | combine(marks)}) -%}
  {%- endfor -%}
  {{ _messina_common_settings | combine(sections, {'tables': messina_tables}) }}

_messina_cql_files: >-
  {%- set files, seen = [], [] -%}
  {%- for path in scylla_cql_files | default([]) if path | realpath not in seen -%}
  {%- set _ = seen.append(path | realpath) -%}
  {#- The same name on every controller. -#}
  {%- set name = path | regex_replace('^' ~ (inventory_dir | default('', true) | regex_escape) ~ '/', '') -%}
  {%- set _ = files.append({'path': name, 'content': lookup('ansible.builtin.file', path, rstrip=false)}) -%}
  {%- endfor -%}
  {{ files }}

# After the scylla role's refuse_foreign.yml, which prints one line for a blank host. A node that
# was not asked, being unmanaged or outside --limit, has none.
_messina_cluster_is_blank: >-
  {{ messina_scylla_hosts | map('extract', hostvars) | map(attribute='_scylla_found.stdout_lines', default=[])
     | map('select') | map('length') | reject('==', 1) | length == 0 }}
