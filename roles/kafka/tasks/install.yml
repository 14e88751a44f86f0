---
- name: install | Install Java
  ansible.builtin.import_role:
    name: messina.stack.messina
    tasks_from: java

- name: install | Create the service's user
  ansible.builtin.user:
    name: kafka
    system: true
    home: /nonexistent
    create_home: false
    shell: /usr/sbin/nologin

- name: install | Install the jars
  ansible.builtin.import_role:
    name: messina.stack.messina
    tasks_from: bundle
  vars:
    _messina_bundle_lock: "{{ _kafka_lock }}"
    _messina_bundle_directory: "{{ _kafka_jars }}"
