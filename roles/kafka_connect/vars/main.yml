---
_kafka_connect_lock: "{{ _messina_roles }}/kafka_connect/files/worker.lock"
_kafka_connect_jars: "{{ _messina_bundles }}/connect-{{ (lookup('ansible.builtin.file', _kafka_connect_lock) | hash('sha256'))[:12] }}"

_kafka_connect_sink_lock: "{{ _messina_roles }}/kafka_connect/files/jdbc-sink.lock"
_kafka_connect_converter_lock: "{{ _messina_roles }}/kafka_connect/files/avro-converter.lock"
_kafka_connect_plugins: >-
  {{ _messina_bundles }}/connect-plugins-{{
     (lookup('ansible.builtin.file', _kafka_connect_sink_lock, _kafka_connect_converter_lock) | hash('sha256'))[:12] }}

# Named by their content, so that a running worker keeps its old files.
_kafka_connect_own_plugins: >-
  {{ _messina_bundles }}/own-plugins-{{
     (_kafka_connect_found.results | map(attribute='files') | map('map', attribute='checksum') | map('sort') | to_json | hash('sha256'))[:12] }}

# Apicurio's converter takes one address. With the registry on its own host, a worker needs no other host.
_kafka_connect_registry: >-
  {{ _messina_registry_urls[messina_schema_registry_hosts.index(inventory_hostname)
                            if inventory_hostname in messina_schema_registry_hosts else 0] | regex_replace('/apis/ccompat/.*', '') }}

# Connectors can refer to whatever is in secrets/, so the REST login is kept outside it.
_kafka_connect_secrets: >-
  {{ {'secrets/kafka_password': messina_kafka_connect_password | string,
      'rest-users.properties': 'messina=' ~ messina_connect_password}
     | combine({'secrets/postgres_sink_password': messina_postgres_sink_password | string} if _messina_has_postgres else {},
               {'secrets/scylla_password': messina_scylla_pipeline_password | string} if _messina_has_sources else {},
               {'secrets/registry_password': messina_registry_password | string,
                'secrets/registry_url': _kafka_connect_registry} if _messina_has_registry else {}) }}

_kafka_connect_mechanism: "{{ _messina_kafka_client['sasl.mechanism'] | upper }}"
_kafka_connect_usual_login:
  security.protocol: "{{ _messina_kafka_client['security.protocol'] | upper }}"
  ssl.truststore.type: "{{ 'PEM' if _messina_trust.kafka else none }}"
  ssl.truststore.location: "{{ _messina_trust.kafka ~ '.pem' if _messina_trust.kafka else none }}"
  sasl.mechanism: "{{ _kafka_connect_mechanism }}"
  sasl.jaas.config: >-
    org.apache.kafka.common.security.{{ 'plain.Plain' if _kafka_connect_mechanism == 'PLAIN' else 'scram.Scram' }}LoginModule required
    username={{ messina_outside_kafka.connect_user | default('messina_connect') | to_json }}
    password="${dir:/etc/kafka-connect/secrets:kafka_password}";
_kafka_connect_login: "{{ _kafka_connect_usual_login | combine(kafka_connect_client_settings) }}"
# The worker's own client and those of its connectors each need the login.
_kafka_connect_logins: >-
  {%- set logins = {} -%}
  {%- for prefix in ['', 'admin.', 'consumer.', 'producer.'] -%}
  {%- for key, value in _kafka_connect_login.items() -%}
  {%- set _ = logins.update({prefix ~ key: value}) -%}
  {%- endfor -%}
  {%- endfor -%}
  {{ logins }}

_kafka_connect_worker:
  bootstrap.servers: "{{ _messina_kafka_servers }}"
  group.id: "{{ messina_kafka_prefix }}messina-connect"
  config.storage.topic: "{{ messina_kafka_prefix }}connect-configs"
  config.storage.replication.factor: "{{ _messina_kafka_replicas }}"
  offset.storage.topic: "{{ messina_kafka_prefix }}connect-offsets"
  offset.storage.replication.factor: "{{ _messina_kafka_replicas }}"
  offset.storage.partitions: "{{ none if _messina_production else 1 }}"
  status.storage.topic: "{{ messina_kafka_prefix }}connect-status"
  status.storage.replication.factor: "{{ _messina_kafka_replicas }}"
  status.storage.partitions: "{{ none if _messina_production else 1 }}"
  # By default a lost worker's tasks wait five minutes for it. The sinks have no state to wait for.
  scheduled.rebalance.max.delay.ms: 0
  # A broker's host that dies closes no connection, and by default is waited for twice as long.
  consumer.request.timeout.ms: 15000
  offset.flush.interval.ms: 5000

  listeners: https://0.0.0.0:8083
  listeners.https.ssl.keystore.type: PKCS12
  listeners.https.ssl.keystore.location: "{{ _messina_tls }}/kafka-connect.p12"
  listeners.https.ssl.keystore.password: "{{ _messina_store_password }}"
  listeners.https.ssl.truststore.type: PKCS12
  listeners.https.ssl.truststore.location: "{{ _messina_tls }}/ca.p12"
  listeners.https.ssl.truststore.password: "{{ _messina_store_password }}"
  rest.advertised.listener: https
  rest.advertised.host.name: "{{ messina_address }}"
  rest.extension.classes: org.apache.kafka.connect.rest.basic.auth.extension.BasicAuthSecurityRestExtension

  plugin.path: "{{ [_kafka_connect_plugins] + ([_kafka_connect_own_plugins] if kafka_connect_plugins else []) }}"
  # The converter has no service manifest, so the faster service_load would miss it.
  plugin.discovery: hybrid_warn
  key.converter: org.apache.kafka.connect.converters.ByteArrayConverter
  value.converter: org.apache.kafka.connect.converters.ByteArrayConverter
  connector.client.config.override.policy: All
  config.providers: dir
  config.providers.dir.class: org.apache.kafka.common.config.provider.DirectoryConfigProvider
  config.providers.dir.param.allowed.paths: /etc/kafka-connect/secrets
_kafka_connect_defaults: "{{ _kafka_connect_worker | combine(_kafka_connect_logins) }}"

_kafka_connect_files: >-
  {{ ['/etc/kafka-connect/'] | product(['worker.properties', 'log4j2.properties', 'rest-jaas.conf'] + _kafka_connect_secrets | list) | map('join')
     + [_messina_tls ~ '/kafka-connect.pem'] + _messina_trusted_files }}
_kafka_connect_jmx: -javaagent:{{ _kafka_connect_jars }}/{{ _messina_jmx_agent }}=127.0.0.1:{{ _messina_jmx_ports.connect }}:/etc/kafka-connect/jmx.yml
_kafka_connect_unit:
  description: Kafka Connect worker
  # So that it stops first, and can still leave its group.
  after: kafka.service schema-registry.service
  user: kafka-connect
  java: "{{ _messina_java }}"
  # The vendor's connector recurses once for each row that it skips, and hangs in silence if its stack runs out.
  arguments: >-
    {{ ['-Xmx' ~ kafka_connect_heap, _kafka_connect_jmx] + (['-Xss16m'] if _messina_has_sources else []) + kafka_connect_java_options
       + ['-Dlog4j2.configurationFile=/etc/kafka-connect/log4j2.properties',
          '-Djava.security.auth.login.config=/etc/kafka-connect/rest-jaas.conf',
          '-cp', _kafka_connect_jars ~ '/*',
          'org.apache.kafka.connect.cli.ConnectDistributed', '/etc/kafka-connect/worker.properties'] }}
