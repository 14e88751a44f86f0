---
- name: run | Run the broker
  ansible.builtin.import_role:
    name: messina.stack.messina
    tasks_from: service
  vars:
    _messina_service: kafka
    _messina_service_files: [/etc/kafka/server.properties, /etc/kafka/log4j2.properties]
