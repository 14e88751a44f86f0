---
- name: install | Install Java
  ansible.builtin.import_role:
    name: messina.stack.messina
    tasks_from: java
  when: not _schema_registry_brings_java

- name: install | Install Java 21 where the distribution has none
  ansible.builtin.import_role:
    name: messina.stack.messina
    tasks_from: bundle
  vars:
    _messina_bundle_lock: "{{ _schema_registry_java_lock }}"
    _messina_bundle_directory: "{{ _schema_registry_java_home }}"
  when: _schema_registry_brings_java

- name: install | Create the service's user
  ansible.builtin.user:
    name: schema-registry
    system: true
    home: /nonexistent
    create_home: false
    shell: /usr/sbin/nologin

- name: install | Install the registry
  ansible.builtin.import_role:
    name: messina.stack.messina
    tasks_from: bundle
  vars:
    _messina_bundle_lock: "{{ _schema_registry_lock }}"
    _messina_bundle_directory: "{{ _schema_registry_home }}"
