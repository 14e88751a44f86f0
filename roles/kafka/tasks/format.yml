---
- name: format | Create the data directory
  ansible.builtin.file:
    path: "{{ _kafka_log_directory }}"
    state: directory
    owner: kafka
    group: kafka
    mode: "0750"

# Java reads these from the file, so the brokers' password is in no process's arguments.
- name: format | Write the formatter's arguments
  ansible.builtin.template:
    src: format.args.j2
    dest: /etc/kafka/secrets/format.args
    group: kafka
    mode: "0640"
  diff: false

- name: format | Format the directory
  ansible.builtin.command:
    argv: "{{ ['runuser', '-u', 'kafka', '--', _messina_java, '-XX:TieredStopAtLevel=1'] + _kafka_java_arguments + ['@/etc/kafka/secrets/format.args'] }}"
    chdir: /
    creates: "{{ _kafka_log_directory }}/meta.properties"
  timeout: 300

- name: format | Remove the formatter's arguments
  ansible.builtin.file:
    path: /etc/kafka/secrets/format.args
    state: absent
