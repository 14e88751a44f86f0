---
- name: configure | Keep its certificate
  ansible.builtin.import_role:
    name: messina.stack.messina
    tasks_from: certificate
  vars:
    _messina_holder: { name: kafka-connect, group: kafka-connect }

- name: configure | Create the directory of settings
  ansible.builtin.file:
    path: /etc/kafka-connect/secrets
    state: directory
    group: kafka-connect
    mode: "0750"

# Apart from the settings, so that a diff of those shows no password.
- name: configure | Write the passwords
  ansible.builtin.copy:
    content: "{{ _kafka_connect_secrets[item] }}"
    dest: /etc/kafka-connect/{{ item }}
    group: kafka-connect
    mode: "0640"
  loop: "{{ _kafka_connect_secrets | list }}"
  diff: false

- name: configure | Write the settings
  ansible.builtin.template:
    src: "{{ _messina_roles }}/messina/templates/java.properties.j2"
    dest: /etc/kafka-connect/worker.properties
    group: kafka-connect
    mode: "0640"
  vars:
    _messina_properties: "{{ _kafka_connect_defaults | combine(kafka_connect_settings) }}"
  # Those may hold a login.
  diff: "{{ ansible_diff_mode and kafka_connect_client_settings | length == 0 }}"

- name: configure | Require a login for the REST API
  ansible.builtin.copy:
    src: rest-jaas.conf
    dest: /etc/kafka-connect/rest-jaas.conf
    mode: "0644"

- name: configure | Send the log to systemd's journal
  ansible.builtin.template:
    src: "{{ _messina_roles }}/messina/templates/log4j2.properties.j2"
    dest: /etc/kafka-connect/log4j2.properties
    mode: "0644"
  vars:
    # The vendor's connector would log twice for each event.
    _messina_log_levels: { com.scylladb.cdc.debezium.connector.ScyllaSchema: WARN }

- name: configure | Choose its metrics, which it reads again when they change
  ansible.builtin.copy:
    src: jmx.yml
    dest: /etc/kafka-connect/jmx.yml
    mode: "0644"

- name: configure | Write the unit
  ansible.builtin.template:
    src: "{{ _messina_roles }}/messina/templates/java.service.j2"
    dest: /etc/systemd/system/kafka-connect.service
    mode: "0644"
  vars:
    _messina_unit: "{{ _kafka_connect_unit }}"
