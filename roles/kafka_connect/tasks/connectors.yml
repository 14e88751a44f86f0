---
- name: connectors | Keep the connectors that the inventory declares # noqa: run-once[task]
  messina.stack.kafka_connector:
    connect: "{{ _messina_connect }}"
    connectors: "{{ messina_connectors }}"
  when: messina_connectors | length > 0 and _messina_runtime_ready and _messina_service_ready | default(true)
  run_once: true
  vars:
    ansible_python_interpreter: "{{ _messina_python }}"
