---
- name: run | Run the worker
  ansible.builtin.import_role:
    name: messina.stack.messina
    tasks_from: service
  vars:
    _messina_service: kafka-connect
    _messina_service_files: "{{ _kafka_connect_files }}"
