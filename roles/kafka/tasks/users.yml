---
# Logging in as the brokers do lets the inventory change any of these passwords, admin's too.
- name: users | Keep the users' passwords # noqa: run-once[task]
  messina.stack.kafka_user:
    kafka: "{{ _kafka_as_broker }}"
    users:
      - { name: admin, password: "{{ messina_kafka_admin_password }}" }
      - { name: messina_connect, password: "{{ messina_kafka_connect_password }}" }
      - { name: messina_pipeline, password: "{{ messina_kafka_pipeline_password }}" }
  when: _messina_runtime_ready and _messina_service_ready
  run_once: true
  vars:
    ansible_python_interpreter: "{{ _messina_python }}"
