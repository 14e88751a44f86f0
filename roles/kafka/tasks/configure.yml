---
- name: configure | Keep its certificate
  ansible.builtin.import_role:
    name: messina.stack.messina
    tasks_from: certificate
  vars:
    _messina_holder: { name: kafka, group: kafka, peer: true }

- name: configure | Create the directory of settings
  ansible.builtin.file:
    path: /etc/kafka
    state: directory
    group: kafka
    mode: "0750"

- name: configure | Write the settings
  ansible.builtin.template:
    src: "{{ _messina_roles }}/messina/templates/java.properties.j2"
    dest: /etc/kafka/server.properties
    group: kafka
    mode: "0640"
  vars:
    _messina_properties: "{{ _kafka_defaults | combine(kafka_settings) }}"

- name: configure | Send the log to systemd's journal
  ansible.builtin.template:
    src: "{{ _messina_roles }}/messina/templates/log4j2.properties.j2"
    dest: /etc/kafka/log4j2.properties
    mode: "0644"

- name: configure | Choose its metrics, which it reads again when they change
  ansible.builtin.copy:
    src: jmx.yml
    dest: /etc/kafka/jmx.yml
    mode: "0644"

- name: configure | Write the unit
  ansible.builtin.template:
    src: "{{ _messina_roles }}/messina/templates/java.service.j2"
    dest: /etc/systemd/system/kafka.service
    mode: "0644"
  vars:
    _messina_unit: "{{ _kafka_unit }}"
