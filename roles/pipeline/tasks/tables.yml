---
- name: tables | Bring every service in line with the list # noqa: run-once[task]
  when: _messina_runtime_ready
  run_once: true
  vars:
    ansible_python_interpreter: "{{ _messina_python }}"
  block:
    - name: tables | Leave the changes to a cluster that is not ours to its owner
      ansible.builtin.import_tasks: requirements.yml

    - name: tables | Switch CDC on and make the PostgreSQL tables
      messina.stack.replicated_tables:
        scylla: "{{ _messina_scylla_admin }}"
        postgres: "{{ _messina_postgres }}"
        tables: "{{ messina_tables }}"
        capture: "{{ _messina_common_settings.capture }}"
        kafka_prefix: "{{ messina_kafka_prefix }}"
        sink_user: "{{ _pipeline_sink_settings['connection.username'] }}"
        sink_settings: "{{ _pipeline_sink_settings | combine(pipeline_sink_settings) }}"
        source_settings: "{{ _pipeline_connector_defaults | combine(pipeline_connector_settings) }}"
      register: _pipeline_plan

    - name: tables | Let the pipeline read these tables, and no others
      messina.stack.scylla_grants:
        scylla: "{{ _messina_scylla_admin }}"
        user: "{{ _messina_scylla_pipeline.user }}"
        tables: "{{ messina_tables }}"
      when: _messina_scylla_is_ours

    - name: tables | Declare the topics
      messina.stack.kafka_topic:
        kafka: "{{ _messina_kafka if messina_outside_kafka else _messina_kafka_admin }}"
        keep_existing: "{{ messina_outside_kafka | length > 0 }}"
        defaults: "{{ _messina_topic_defaults }}"
        topics: "{{ _pipeline_plan.topics }}"

    - name: tables | Let each consumer read its tables, and no others
      messina.stack.kafka_consumers:
        kafka: "{{ _messina_kafka_admin | combine({'prefix': messina_kafka_prefix}) }}"
        consumers: "{{ messina_consumers }}"
        tables: "{{ _pipeline_plan.streamed }}"
      when: not messina_outside_kafka

    - name: tables | Register the schemas
      messina.stack.registry_subject:
        registry: "{{ _messina_registry }}"
        kafka: "{{ _messina_kafka }}"
        subjects: "{{ _pipeline_plan.subjects }}"
      when: _pipeline_plan.subjects | length > 0

    - name: tables | Run the connectors
      messina.stack.kafka_connector:
        connect: "{{ _messina_connect }}"
        connectors: "{{ _pipeline_plan.connectors }}"
        remove_others: messina-source-
      when: not ansible_check_mode or _pipeline_plan.connectors | length > 0

    - name: tables | Let each reader read its tables, and no others
      messina.stack.reader_grants:
        postgres: "{{ _messina_postgres }}"
        readers: "{{ _messina_readers }}"
