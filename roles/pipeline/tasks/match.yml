---
- name: match | Find the tables that the list stands for
  messina.stack.table_list:
    scylla: "{{ _messina_scylla_admin }}"
    postgres: "{{ _messina_postgres }}"
    tables: "{{ messina_tables }}"
    kafka_prefix: "{{ messina_kafka_prefix }}"
    topics: "{{ messina_topics | map(attribute='name') }}"
    connectors: "{{ messina_connectors | map(attribute='name') }}"
  register: _pipeline_matched
  vars:
    ansible_python_interpreter: "{{ _messina_python }}"
