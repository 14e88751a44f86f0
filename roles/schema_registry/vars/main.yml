---
_schema_registry_lock: "{{ _messina_roles }}/schema_registry/files/registry.lock"
_schema_registry_home: "{{ _messina_bundles }}/registry-{{ (lookup('ansible.builtin.file', _schema_registry_lock) | hash('sha256'))[:12] }}"

_schema_registry_brings_java: "{{ _messina_java_version < 21 }}"
_schema_registry_java_lock: "{{ _messina_roles }}/schema_registry/files/java.lock"
_schema_registry_java_home: "{{ _messina_bundles }}/java-{{ (lookup('ansible.builtin.file', _schema_registry_java_lock) | hash('sha256'))[:12] }}"

_schema_registry_identity: "{{ _messina_tls }}/schema-registry.pem"
_schema_registry_secrets:
  secrets.properties: |
    apicurio.datasource.password={{ messina_postgres_registry_password }}
    quarkus.security.users.embedded.users.messina={{ messina_registry_password }}
    quarkus.security.users.embedded.users.reader={{ messina_registry_reader_password }}
    {% for consumer in messina_consumers | sort(attribute='name') %}
    quarkus.security.users.embedded.users.{{ consumer.name }}={{ consumer.password }}
    quarkus.security.users.embedded.roles.{{ consumer.name }}=sr-readonly
    {% endfor %}

_schema_registry_defaults:
  apicurio.storage.kind: sql
  apicurio.storage.sql.kind: postgresql
  apicurio.datasource.url: jdbc:postgresql://{{ _messina_database_server }}/{{ _messina_database.registry_database | urlencode }}?{{ _messina_database_tls }}
  apicurio.datasource.username: "{{ _messina_database.registry_user }}"
  # Left alone it opens 20 connections, and may take all of PostgreSQL's 100.
  apicurio.datasource.jdbc.initial-size: 1
  apicurio.datasource.jdbc.min-size: 1
  apicurio.datasource.jdbc.max-size: 10
  apicurio.rules.global.compatibility: BACKWARD

  quarkus.http.insecure-requests: disabled
  quarkus.http.ssl-port: 8443
  quarkus.http.ssl.certificate.files: "{{ _schema_registry_identity }}"
  quarkus.http.ssl.certificate.key-files: "{{ _schema_registry_identity }}"
  quarkus.http.auth.basic: true
  quarkus.http.auth.permission.everything.paths: /*
  quarkus.http.auth.permission.everything.policy: authenticated
  quarkus.security.users.embedded.plain-text: true
  quarkus.security.users.embedded.roles.messina: sr-admin
  quarkus.security.users.embedded.roles.reader: sr-readonly
  # Without these two, Apicurio lets every login do anything.
  apicurio.authn.basic.enabled: true
  apicurio.auth.role-based-authorization: true
  # Health and metrics have no login.
  quarkus.management.host: 127.0.0.1

  quarkus.otel.sdk.disabled: true
  quarkus.http.access-log.enabled: false

_schema_registry_files:
  - /etc/schema-registry/application.properties
  - /etc/schema-registry/secrets.properties
_schema_registry_unit:
  description: Schema Registry (Apicurio)
  after: postgresql.service
  user: schema-registry
  java: "{{ _schema_registry_java_home ~ '/bin/java' if _schema_registry_brings_java else _messina_java }}"
  arguments: >-
    {{ ['-Xmx' ~ schema_registry_heap] + schema_registry_java_options
       + ['-Dquarkus.config.locations=' ~ _schema_registry_files | join(','),
          '-jar', _schema_registry_home ~ '/quarkus-run.jar'] }}
