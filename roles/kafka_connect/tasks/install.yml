---
- name: install | Install Java
  ansible.builtin.import_role:
    name: messina.stack.messina
    tasks_from: java

- name: install | Create the service's user
  ansible.builtin.user:
    name: kafka-connect
    system: true
    home: /nonexistent
    create_home: false
    shell: /usr/sbin/nologin

- name: install | Install the worker
  ansible.builtin.import_role:
    name: messina.stack.messina
    tasks_from: bundle
  vars:
    _messina_bundle_lock: "{{ _kafka_connect_lock }}"
    _messina_bundle_directory: "{{ _kafka_connect_jars }}"

- name: install | Install the JDBC sink
  ansible.builtin.import_role:
    name: messina.stack.messina
    tasks_from: bundle
  vars:
    _messina_bundle_lock: "{{ _kafka_connect_sink_lock }}"
    _messina_bundle_directory: "{{ _kafka_connect_plugins }}/jdbc-sink"

- name: install | Install the Avro converter
  ansible.builtin.import_role:
    name: messina.stack.messina
    tasks_from: bundle
  vars:
    _messina_bundle_lock: "{{ _kafka_connect_converter_lock }}"
    _messina_bundle_directory: "{{ _kafka_connect_plugins }}/avro-converter"

- name: install | Install your own plug-ins
  ansible.builtin.include_tasks: plugins.yml
  when: kafka_connect_plugins | length > 0
