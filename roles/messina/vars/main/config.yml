---
_messina_config_file: /etc/messina/messina.yml
_messina_secrets_directory: /etc/messina/secrets
# A certificate is no secret, but must change together with its key.
_messina_secret_keys: [password, access_key, secret_key, encryption_key, previous_encryption_key, hash_key, client_key, client_certificate]

_messina_is_node: "{{ inventory_hostname in messina_scylla_hosts }}"
_messina_is_drill: "{{ inventory_hostname in messina_drill_hosts }}"
_messina_own_nodes: "{{ messina_drill_hosts if _messina_is_drill else messina_scylla_hosts }}"
_messina_is_pipeline: "{{ inventory_hostname in messina_pipeline_hosts }}"
_messina_has_backup: "{{ messina_backup_repository | default('') | length > 0 }}"
_messina_has_kafka: "{{ messina_kafka_hosts | length > 0 or messina_outside_kafka | length > 0 }}"
_messina_has_registry: "{{ messina_schema_registry_hosts | length > 0 or messina_outside_registry | length > 0 }}"
_messina_has_postgres: "{{ messina_postgres_hosts | length > 0 or messina_outside_postgres | length > 0 }}"
_messina_has_replica: "{{ messina_pipeline_hosts | length > 0 and _messina_has_postgres }}"
_messina_has_stream: "{{ messina_pipeline_hosts | length > 0 and _messina_has_kafka }}"

# A name with any of these marks is a pattern, as in model/patterns.py.
_messina_patterns: "{{ messina_tables | selectattr('name', 'defined') | selectattr('name', 'search', '[*?[!,]') }}"
_messina_named_tables: "{{ messina_tables | reject('in', _messina_patterns) }}"
# What the list stands for, as found so far in this run. The pipeline's own match comes first.
_messina_matches: >-
  {%- set hosts = (messina_pipeline_hosts + [inventory_hostname]) | map('extract', hostvars) -%}
  {{ hosts | selectattr('_pipeline_matched.tables', 'defined') | map(attribute='_pipeline_matched.tables')
     + hosts | selectattr('_messina_recalled.tables', 'defined') | map(attribute='_messina_recalled.tables') }}
_messina_is_matched: "{{ messina_pipeline_hosts | map('extract', hostvars) | selectattr('_pipeline_matched.tables', 'defined') | length > 0 }}"
_messina_knows_tables: "{{ _messina_patterns | length == 0 or _messina_matches | length > 0 }}"
# The list with plain names, which is all that a host's configuration has.
_messina_tables: "{{ (_messina_matches + [_messina_named_tables]) | first if _messina_patterns else messina_tables }}"
_messina_sourced_tables: "{{ messina_tables | selectattr('capture', 'defined') | selectattr('capture', '==', 'connector') | map(attribute='name') }}"
_messina_has_sources: "{{ _messina_sourced_tables | length > 0 }}"

_messina_common_settings:
  version: 1
  cluster_name: "{{ messina_cluster_name }}"
  profile: "{{ messina_profile }}"
  capture: "{{ {'confidence_window': messina_confidence_window} | combine(messina_capture_settings) }}"
  backfill: "{{ messina_backfill_settings }}"
  bookkeeping: "{{ messina_bookkeeping_settings }}"
  limits: "{{ messina_limits_settings }}"
  tables: "{{ _messina_tables }}"

_messina_stream_settings: >-
  {{ ({'kafka': _messina_kafka} if _messina_has_stream else {}) | combine(
       {'registry': _messina_registry} if _messina_has_registry else {},
       {'connect': _messina_connect} if messina_kafka_connect_hosts else {}) }}

_messina_drill_section: "{{ {'drill': _messina_scylla_drill} if messina_drill_hosts else {} }}"
_messina_drill_host_settings:
  version: 1
  cluster_name: "{{ messina_cluster_name }}"
  backup: "{{ _messina_backup }}"
  node: "{{ _messina_node | combine({'drill_only': true}) }}"

_messina_node_grants: "{{ {'pipeline_user': _messina_scylla_pipeline.user} if _messina_scylla_is_ours and messina_pipeline_hosts else {} }}"

# A node reaches PostgreSQL because a restore realigns the replica.
_messina_host_settings: >-
  {{ _messina_drill_host_settings | combine(_messina_source_section) if _messina_is_drill else _messina_common_settings | combine(
       {'scylla': _messina_scylla_admin if _messina_is_node else _messina_scylla_pipeline} if _messina_has_scylla else {},
       {'postgres': _messina_postgres} if _messina_has_replica else {},
       _messina_stream_settings if _messina_is_pipeline else {},
       {'node': _messina_node_grants | combine(_messina_node)} | combine(_messina_drill_section, _messina_source_section) if _messina_is_node else {},
       _messina_backup_sections | combine(_messina_exporters_section) if _messina_is_node or _messina_is_pipeline else {}) }}

_messina_controller_settings: >-
  {{ _messina_common_settings | combine(
       {'scylla': _messina_scylla_admin} if _messina_has_scylla else {},
       {'postgres': _messina_postgres} if _messina_has_replica else {},
       _messina_stream_settings,
       _messina_drill_section,
       _messina_exporters_section,
       _messina_source_section,
       _messina_backup_sections) }}

# The host's settings with each secret moved to a file: `settings`, and `secrets` by path.
_messina_host_files: >-
  {%- set out = {'settings': {}, 'secrets': {}} -%}
  {%- for name, section in _messina_host_settings.items() -%}
  {%- set references = {} -%}
  {%- for key in _messina_secret_keys if section is mapping and key in section -%}
  {%- set path = _messina_secrets_directory ~ '/' ~ name ~ '_' ~ key -%}
  {%- set _ = references.update({key: {'file': path}}) -%}
  {%- set _ = out.secrets.update({path: section[key] | string}) -%}
  {%- endfor -%}
  {%- set _ = out.settings.update({name: section | combine(references) if references else section}) -%}
  {%- endfor -%}
  {{ out }}

# What a service that runs `messina` reads only when it starts; see tasks/service.yml. It follows the list of tables as it runs.
_messina_job_inputs: >-
  {%- set own = lookup('ansible.builtin.vars', '_messina_files_to_write' if _messina_files_to_write is defined else '_messina_host_files') -%}
  {{ {'files': [_messina_venv ~ '/installed'] + _messina_trusted_files + own.secrets | list,
      'digest': own.settings | combine({'tables': []}) | to_json(sort_keys=true) | hash('sha256')} }}

_messina_check_config: >-
  -c "import pathlib, sys; from messina.config.settings import load; load(pathlib.Path(sys.argv[1]))" %s
