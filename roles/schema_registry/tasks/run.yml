---
- name: run | Run the registry
  ansible.builtin.import_role:
    name: messina.stack.messina
    tasks_from: service
  vars:
    _messina_service: schema-registry
    _messina_service_files: "{{ _schema_registry_files }}"
