---
# How to reach each service: sections of the configuration file, with their passwords in place.
_messina_cql_only: "{{ 'hosts' in messina_outside_scylla }}"
_messina_has_scylla: "{{ messina_scylla_hosts | length > 0 or _messina_cql_only }}"
_messina_has_scylla_admin: "{{ messina_scylla_hosts | length > 0 or _messina_cql_only and messina_scylla_admin_user | length > 0 }}"
_messina_has_client_certificate: "{{ 'client_certificate' in messina_outside_scylla }}"
_messina_scylla_contacts: >-
  {{ [messina_outside_scylla.hosts] | flatten | join(',') | split(',') | map('trim') | select if _messina_cql_only
     else messina_scylla_hosts | map('extract', _messina_addresses) }}
_messina_scylla_without_secrets: >-
  {{ messina_outside_scylla | dict2items
     | selectattr('key', 'in', ['port', 'addresses', 'tls', 'check_hostname', 'server_name', 'local_datacenter']) | items2dict
     | combine({'local_datacenter': messina_local_datacenter} if messina_local_datacenter else {},
               {'ca': _messina_trust.scylla ~ '.pem'} if _messina_trust.scylla else {},
               {'cql_only': true} if _messina_cql_only else {}) }}
_messina_scylla: >-
  {{ _messina_scylla_without_secrets | combine(
       {'client_certificate': messina_outside_scylla.client_certificate, 'client_key': messina_scylla_client_key}
       if _messina_has_client_certificate else {}) }}
_messina_drill_reach: "{{ {'ca': _messina_tls ~ '/ca.pem'} if _messina_drill_is_ours else _messina_scylla }}"
_messina_scylla_superuser: { user: "{{ messina_scylla_admin_user }}", password: "{{ messina_scylla_admin_password }}" }
_messina_scylla_drill: "{{ _messina_drill_reach | combine(_messina_scylla_superuser, {'hosts': messina_drill_hosts | map('extract', _messina_addresses)}) }}"
_messina_scylla_admin: >-
  {{ _messina_scylla_drill if _messina_is_drill
     else _messina_scylla | combine(_messina_scylla_superuser, {'hosts': _messina_scylla_contacts}) if _messina_has_scylla_admin
     else _messina_scylla_pipeline }}
_messina_scylla_pipeline: >-
  {{ _messina_scylla | combine({'hosts': _messina_scylla_contacts,
       'user': messina_outside_scylla.pipeline_user | default('messina_pipeline'), 'password': messina_scylla_pipeline_password}) }}

_messina_kafka_servers: >-
  {{ messina_outside_kafka.servers if messina_outside_kafka
     else messina_kafka_hosts | map('extract', _messina_addresses) | product([':9092']) | map('join') | join(',') }}
_messina_kafka_client: >-
  {{ {'bootstrap.servers': _messina_kafka_servers, 'security.protocol': 'SASL_SSL', 'sasl.mechanism': 'SCRAM-SHA-512'}
     | combine({'ssl.ca.location': _messina_trust.kafka ~ '.pem'} if _messina_trust.kafka else {}, messina_kafka_client) }}
_messina_kafka:
  client: "{{ _messina_kafka_client | combine({'sasl.username': messina_outside_kafka.pipeline_user | default('messina_pipeline')}) }}"
  password: "{{ messina_kafka_pipeline_password }}"
  prefix: "{{ messina_kafka_prefix }}"
_messina_kafka_admin:
  client: "{{ _messina_kafka_client | combine({'sasl.username': 'admin'}) }}"
  password: "{{ messina_kafka_admin_password }}"

_messina_registry_urls: >-
  {{ messina_outside_registry.url | split(',') | map('trim') | map('regex_replace', '/$', '') if messina_outside_registry
     else ['https://'] | product(messina_schema_registry_hosts | map('extract', _messina_addresses), [':8443/apis/ccompat/v7']) | map('join') }}
_messina_registry: >-
  {{ {'url': _messina_registry_urls | join(','), 'user': messina_outside_registry.user | default('messina'), 'password': messina_registry_password}
     | combine({'ca': _messina_trust.registry ~ '.pem'} if _messina_trust.registry else {})
     | combine({'tls': messina_outside_registry.tls | bool} if 'tls' in messina_outside_registry else {}) }}

_messina_connect:
  url: "{{ ['https://'] | product(messina_kafka_connect_hosts | map('extract', _messina_addresses), [':8083']) | map('join') | join(',') }}"
  user: messina
  password: "{{ messina_connect_password }}"
  ca: "{{ _messina_tls }}/ca.pem"

_messina_own_database:
  host: "{{ _messina_addresses[messina_postgres_hosts[0]] if messina_postgres_hosts else '' }}"
  port: 5432
  sslmode: verify-full
  database: messina
  pipeline_user: messina_pipeline
  sink_user: messina_sink
  registry_database: messina_registry
  registry_user: messina_registry
_messina_database: "{{ _messina_own_database | combine(messina_outside_postgres) }}"
_messina_database_server: "{{ _messina_database.host }}:{{ _messina_database.port }}"
# libpq and JDBC spell these alike.
_messina_database_tls: >-
  sslmode={{ _messina_database.sslmode }}{{
    '&sslrootcert=' ~ (_messina_trust.postgres ~ '.pem' if _messina_trust.postgres else _messina_system_trust) | urlencode
    if _messina_database.sslmode is match('verify') else '' }}
_messina_postgres:
  dsn: >-
    postgresql://{{ _messina_database.pipeline_user | urlencode }}@{{ _messina_database_server }}/{{
      _messina_database.database | urlencode }}?{{ _messina_database_tls }}
  password: "{{ messina_postgres_pipeline_password }}"
  hash_key: "{{ messina_hash_key }}"

# With fewer than three brokers there is no room for both a spare replica and a quorum.
_messina_kafka_replicas: "{{ [messina_kafka_hosts | length or 3, messina_topic_defaults.replication_factor | default(3) | int, 3] | min }}"
_messina_kafka_min_insync: "{{ 2 if _messina_kafka_replicas == 3 else 1 }}"
_messina_topic_defaults: "{{ _messina_profile_topic | combine(_messina_outside_topic, messina_topic_defaults, recursive=true) }}"
# What our own brokers do for every topic, and someone else's may not.
_messina_outside_topic: >-
  {{ {'config': {'flush.messages': 1, 'retention.bytes': -1, 'unclean.leader.election.enable': false}}
     if _messina_production and messina_outside_kafka else {} }}
_messina_profile_topic:
  partitions: "{{ 8 if _messina_production else 4 }}"
  replication_factor: "{{ _messina_kafka_replicas }}"
  config:
    cleanup.policy: delete
    compression.type: snappy
    min.insync.replicas: "{{ _messina_kafka_min_insync }}"
    retention.ms: "{{ (7 * 24 if _messina_production else 1) * 3600 * 1000 }}"
