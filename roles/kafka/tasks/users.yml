---
# Logging in as a broker lets the inventory change any of these passwords, admin's too.
- name: users | Keep the users, and what they may do # noqa: run-once[task]
  when: _messina_runtime_ready and _messina_service_ready | default(true)
  run_once: true
  vars:
    ansible_python_interpreter: "{{ _messina_python }}"
  block:
    - name: users | Keep their passwords
      messina.stack.kafka_user:
        kafka: "{{ _kafka_as_broker }}"
        login_servers: "{{ _messina_kafka_servers }}"
        users:
          - { name: admin, password: "{{ messina_kafka_admin_password }}" }
          - { name: messina_connect, password: "{{ messina_kafka_connect_password }}" }
          - { name: messina_pipeline, password: "{{ messina_kafka_pipeline_password }}" }

    - name: users | Allow them what the tables and topics need
      messina.stack.kafka_acl:
        kafka: "{{ _kafka_as_broker }}"
        pipeline_tables: "{{ _messina_tables | map(attribute='name') }}"
        connect_topics: "{{ messina_topics | map(attribute='name') }}"
      tags: [tables, topics]
