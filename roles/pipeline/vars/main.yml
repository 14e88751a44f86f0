---
_pipeline_jobs:
  capture: publish the CDC logs to Kafka
  promote: move staged events into replica and history
  scan: carry out backfills, rechecks and loads
  archive: keep the events in the backup repository
_pipeline_services: "{{ _pipeline_jobs | reject('eq', '' if _messina_archives_events else 'archive') }}"

# An error's detail would put rows in Connect's log and status.
_pipeline_sink_connection:
  connection.url: >-
    jdbc:postgresql://{{ _messina_database_server }}/{{ _messina_database.database | urlencode
    }}?{{ _messina_database_tls }}&reWriteBatchedInserts=true&socketTimeout=120&logServerErrorDetail=false
  connection.username: "{{ _messina_database.sink_user }}"
  connection.password: ${dir:/etc/kafka-connect/secrets:postgres_sink_password}

# A null leaves a setting out.
_pipeline_registry_store: "{{ _messina_trust.registry ~ '.p12' if _messina_trust.registry else none }}"
_pipeline_registry_password: "{{ '${dir:/etc/kafka-connect/secrets:registry_password}' if _messina_registry.user else none }}"
_pipeline_apicurio:
  value.converter: io.apicurio.registry.utils.converter.AvroConverter
  value.converter.apicurio.registry.url: ${dir:/etc/kafka-connect/secrets:registry_url}/apis/registry/v2
  value.converter.apicurio.registry.as-confluent: true
  value.converter.apicurio.registry.use-id: contentId
  value.converter.apicurio.registry.headers.enabled: false
  # A year. An id's schema never changes, and each request can hang the task, since it has no deadline.
  value.converter.apicurio.registry.check-period-ms: 31536000000
  value.converter.apicurio.registry.request.ssl.truststore.location: "{{ _pipeline_registry_store }}"
  value.converter.apicurio.registry.request.ssl.truststore.type: PKCS12
  value.converter.apicurio.registry.request.ssl.truststore.password: "{{ _messina_store_password }}"
  value.converter.apicurio.auth.username: "{{ _messina_registry.user or none }}"
  value.converter.apicurio.auth.password: "{{ _pipeline_registry_password }}"
# Apicurio's converter speaks only to Apicurio.
_pipeline_confluent:
  value.converter: io.confluent.connect.avro.AvroConverter
  value.converter.schema.registry.url: "{{ _messina_registry.url }}"
  value.converter.schema.registry.ssl.truststore.location: "{{ _pipeline_registry_store }}"
  value.converter.schema.registry.ssl.truststore.type: "{{ _pipeline_registry_store and 'PKCS12' }}"
  value.converter.schema.registry.ssl.truststore.password: "{{ _pipeline_registry_store and _messina_store_password }}"
  value.converter.basic.auth.credentials.source: "{{ _pipeline_registry_password and 'USER_INFO' }}"
  value.converter.basic.auth.user.info: "{{ _pipeline_registry_password and _messina_registry.user ~ ':' ~ _pipeline_registry_password }}"
_pipeline_sink_settings: >-
  {{ _pipeline_sink_connection | combine(_pipeline_apicurio if '/apis/ccompat/' in _messina_registry.url else _pipeline_confluent) }}

_pipeline_connector_defaults:
  scylla.cluster.ip.addresses: "{{ _messina_scylla_pipeline.hosts | product([_messina_scylla.port | default(9042)]) | map('join', ':') }}"
  scylla.local.dc: "{{ _messina_scylla.local_datacenter | default(none) }}"
  scylla.user: "{{ _messina_scylla_pipeline.user }}"
  scylla.password: ${dir:/etc/kafka-connect/secrets:scylla_password}
  scylla.ssl.enabled: "{{ _messina_scylla.tls | default(true) | bool }}"
  scylla.ssl.truststore.path: "{{ _messina_trust.scylla ~ '.p12' if _messina_trust.scylla else none }}"
  scylla.ssl.truststore.password: "{{ _messina_store_password if _messina_trust.scylla else none }}"
