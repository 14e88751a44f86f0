---
_kafka_lock: "{{ _messina_roles }}/kafka/files/kafka.lock"
_kafka_jars: "{{ _messina_bundles }}/kafka-{{ (lookup('ansible.builtin.file', _kafka_lock) | hash('sha256'))[:12] }}"

_kafka_node_ids: >-
  {%- set ids = {} -%}
  {%- for host in messina_kafka_hosts -%}
  {%- set _ = ids.update({host: hostvars[host].kafka_node_id | default(loop.index) | int}) -%}
  {%- endfor -%}
  {{ ids }}
_kafka_node_id: "{{ _kafka_node_ids[inventory_hostname] }}"
# Kafka wants 16 bytes in base64. Deriving them leaves nothing for a controller to remember.
_kafka_cluster_id: "{{ (('kafka:' ~ messina_cluster_name) | hash('sha256'))[:16] | b64encode | trim('=') }}"

_kafka_is_controller: "{{ inventory_hostname in kafka_controller_hosts }}"
_kafka_voters: >-
  {{ kafka_controller_hosts | map('extract', _kafka_node_ids)
     | zip(kafka_controller_hosts | map('extract', _messina_addresses)) | map('join', '@')
     | product([':9093']) | map('join') }}

# A subdirectory, because Kafka refuses the lost+found of a mount point.
_kafka_log_directory: "{{ kafka_data_directory }}/data"
_kafka_stored: "{{ _kafka_meta.content | default('') | b64decode | split('\n') }}"
_kafka_formatted: "{{ _kafka_meta.content is defined }}"

# Brokers log in to each other by certificate, as the users `certificate:COMMON_NAME`.
_kafka_identity: "{{ _messina_tls }}/kafka.pem"
_kafka_super_users: >-
  {%- set users = ['User:admin', 'User:certificate:kafka' ~ _messina_subject_suffix] -%}
  {%- for own in messina_kafka_hosts | map('extract', hostvars) | selectattr('messina_host_certificate', 'defined') -%}
  {%- set _ = users.append('User:certificate:' ~ (own.messina_host_certificate | community.crypto.x509_certificate_info).subject.commonName) -%}
  {%- endfor -%}
  {{ users | unique | join(';') }}
_kafka_listeners: "{{ ['CLIENT://HOST:9092', 'BROKER://HOST:9091'] + (['CONTROLLER://HOST:9093'] if _kafka_is_controller else []) }}"

_kafka_defaults:
  node.id: "{{ _kafka_node_id }}"
  process.roles: "{{ 'broker,controller' if _kafka_is_controller else 'broker' }}"
  log.dirs: "{{ _kafka_log_directory }}"
  controller.quorum.voters: "{{ _kafka_voters }}"

  listeners: "{{ _kafka_listeners | map('replace', 'HOST', '') }}"
  advertised.listeners: "{{ _kafka_listeners | map('replace', 'HOST', messina_address) }}"
  listener.security.protocol.map: CLIENT:SASL_SSL,BROKER:SSL,CONTROLLER:SSL
  inter.broker.listener.name: BROKER
  controller.listener.names: CONTROLLER

  ssl.keystore.type: PEM
  ssl.keystore.location: "{{ _kafka_identity }}"
  ssl.truststore.type: PEM
  ssl.truststore.location: "{{ _messina_tls }}/ca.pem"
  ssl.principal.mapping.rules: RULE:^(?:.*,)?CN=([^,]+).*$/certificate:$1/
  listener.name.broker.ssl.client.auth: required
  listener.name.controller.ssl.client.auth: required
  sasl.enabled.mechanisms: SCRAM-SHA-512
  listener.name.client.scram-sha-512.sasl.jaas.config: org.apache.kafka.common.security.scram.ScramLoginModule required;
  authorizer.class.name: org.apache.kafka.metadata.authorizer.StandardAuthorizer
  super.users: "{{ _kafka_super_users }}"

  auto.create.topics.enable: false
  default.replication.factor: "{{ _messina_kafka_replicas }}"
  min.insync.replicas: "{{ _messina_kafka_min_insync }}"
  offsets.topic.replication.factor: "{{ _messina_kafka_replicas }}"
  transaction.state.log.replication.factor: "{{ _messina_kafka_replicas }}"
  transaction.state.log.min.isr: "{{ _messina_kafka_min_insync }}"
  # Otherwise a power cut to a partition's brokers could keep a checkpoint and lose the events before it.
  log.flush.interval.messages: "{{ 1 if _messina_production else none }}"

  # Production keeps Kafka's own values.
  offsets.topic.num.partitions: "{{ none if _messina_production else 4 }}"
  transaction.state.log.num.partitions: "{{ none if _messina_production else 4 }}"
  group.initial.rebalance.delay.ms: "{{ none if _messina_production else 0 }}"
  log.cleaner.dedupe.buffer.size: "{{ none if _messina_production else 16 * 1024 * 1024 }}"

_kafka_java_arguments:
  - -Dlog4j2.configurationFile=/etc/kafka/log4j2.properties
  - -cp
  - "{{ _kafka_jars }}/*"
_kafka_jmx: -javaagent:{{ _kafka_jars }}/{{ _messina_jmx_agent }}=127.0.0.1:{{ _messina_jmx_ports.kafka }}:/etc/kafka/jmx.yml
_kafka_unit:
  description: Kafka broker
  user: kafka
  writes: "{{ kafka_data_directory }}"
  # Time to hand over its partitions, and to close its logs so that they need no recovery.
  stop_seconds: 180
  java: "{{ _messina_java }}"
  arguments: "{{ ['-Xmx' ~ kafka_heap, _kafka_jmx] + kafka_java_options + _kafka_java_arguments + ['kafka.Kafka', '/etc/kafka/server.properties'] }}"
_kafka_tool: "{{ [_messina_java, '-XX:TieredStopAtLevel=1'] + _kafka_java_arguments }}"

_kafka_as_broker:
  prefix: "{{ messina_kafka_prefix }}"
  client:
    bootstrap.servers: "{{ _messina_kafka_servers | replace(':9092', ':9091') }}"
    security.protocol: SSL
    ssl.ca.location: "{{ _messina_tls }}/ca.pem"
    ssl.certificate.location: "{{ _kafka_identity }}"
    ssl.key.location: "{{ _kafka_identity }}"
