---
- name: format | Create the data directory
  ansible.builtin.file:
    path: "{{ _kafka_log_directory }}"
    state: directory
    owner: kafka
    group: kafka
    mode: "0750"

- name: format | Format the directory
  ansible.builtin.command:
    argv: >-
      {{ ['runuser', '-u', 'kafka', '--'] + _kafka_tool
         + ['kafka.tools.StorageTool', 'format', '--config', '/etc/kafka/server.properties', '--cluster-id', _kafka_cluster_id] }}
    chdir: /
    creates: "{{ _kafka_log_directory }}/meta.properties"
  timeout: 300
