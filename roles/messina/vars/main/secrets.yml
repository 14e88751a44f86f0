---
# These are written into Java's properties and JAAS syntax, which cannot carry every character.
_messina_java_secrets: >-
  {{ (['kafka_admin'] if messina_kafka_hosts else []) + (['kafka_connect', 'kafka_pipeline'] if _messina_has_kafka else [])
     + (['registry'] if _messina_has_registry else []) + (['postgres_registry', 'registry_reader'] if messina_schema_registry_hosts else [])
     + (['connect'] if messina_kafka_connect_hosts else []) }}
_messina_java_secret_pattern: '(?!.*["$,\\])[!-~]+\Z'

_messina_needed_passwords: >-
  {{ _messina_java_secrets
     + (['monitoring'] if _messina_has_own_services else []) + (['scylla_admin'] if _messina_has_scylla_admin else [])
     + (['scylla_pipeline'] if _messina_scylla_is_ours or _messina_drill_is_ours or messina_pipeline_hosts else [])
     + (['postgres_pipeline', 'postgres_sink'] if _messina_has_postgres else [])
     + (['postgres_admin', 'postgres_registry'] if messina_postgres_hosts else []) }}
_messina_needed_secrets: >-
  {{ ['messina_'] | product(_messina_needed_passwords | unique, ['_password']) | map('join')
     + (['messina_scylla_client_key'] if _messina_has_client_certificate else [])
     + (['messina_hash_key'] if _messina_has_replica else [])
     + (['messina_ca_certificate'] if _messina_has_own_services else [])
     + (['messina_host_key' if messina_host_certificate is defined else 'messina_ca_key'] if _messina_has_own_services else []) }}

_messina_missing_secrets: >-
  {%- for name in _messina_needed_secrets if not lookup('ansible.builtin.vars', name, default='') -%}
  {{ name }}{{ '' if loop.last else ', ' }}
  {%- endfor -%}{{ '' }}

_messina_unusable_secrets: >-
  {%- set found = [] -%}
  {%- for name in _messina_java_secrets
      if lookup('ansible.builtin.vars', 'messina_' ~ name ~ '_password') | string is not match(_messina_java_secret_pattern) -%}
  {%- set _ = found.append('messina_' ~ name ~ '_password') -%}
  {%- endfor -%}
  {%- for consumer in messina_consumers if consumer.password | default('', true) | string is not match(_messina_java_secret_pattern) -%}
  {%- set _ = found.append('the password of the consumer ' ~ consumer.name) -%}
  {%- endfor -%}
  {{ found | join(', ') }}
