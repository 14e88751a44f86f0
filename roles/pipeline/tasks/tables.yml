---
- name: tables | Bring every service in line with the list # noqa: run-once[task]
  when: _messina_runtime_ready
  run_once: true
  vars:
    ansible_python_interpreter: "{{ _messina_python }}"
  block:
    - name: tables | Match the list's patterns
      ansible.builtin.import_tasks: match.yml

    - name: tables | Show the plan
      ansible.builtin.debug:
        msg: "{{ _pipeline_matched.plan }}"

    - name: tables | Leave the changes to a cluster that is not ours to its owner
      ansible.builtin.import_tasks: requirements.yml

    - name: tables | Set up CDC, PostgreSQL, Kafka and Connect
      messina.stack.replicated_tables:
        scylla: "{{ _messina_scylla_admin }}"
        postgres: "{{ _messina_postgres }}"
        tables: "{{ _pipeline_matched.tables }}"
        dropped: "{{ _pipeline_matched.dropped }}"
        reader: "{{ _messina_scylla_pipeline.user if _messina_scylla_is_ours else omit }}"
        kafka: "{{ _messina_kafka }}"
        kafka_admin: "{{ omit if messina_outside_kafka else _messina_kafka_admin }}"
        topic_defaults: "{{ _messina_topic_defaults }}"
        registry: "{{ _messina_registry }}"
        connect: "{{ _messina_connect }}"
        capture: "{{ _messina_common_settings.capture }}"
        kafka_prefix: "{{ messina_kafka_prefix }}"
        sink_user: "{{ _pipeline_sink_settings['connection.username'] }}"
        sink_settings: "{{ _pipeline_sink_settings | combine(pipeline_sink_settings) }}"
        source_settings: "{{ _pipeline_connector_defaults | combine(pipeline_connector_settings) }}"
      register: _pipeline_applied

    - name: tables | Let each consumer read its tables, and no others
      messina.stack.kafka_consumers:
        kafka: "{{ _messina_kafka_admin | combine({'prefix': messina_kafka_prefix}) }}"
        consumers: "{{ messina_consumers }}"
        tables: "{{ _pipeline_applied.streamed }}"
      when: not messina_outside_kafka

    - name: tables | Let each reader read its tables, and no others
      messina.stack.reader_grants:
        postgres: "{{ _messina_postgres }}"
        readers: "{{ _messina_readers }}"
