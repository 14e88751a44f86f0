---
- name: requirements | Print the CQL that a cluster which Messina does not manage still needs
  messina.stack.scylla_requirements:
    scylla: "{{ _messina_scylla_admin }}"
    user: "{{ _messina_scylla_pipeline.user }}"
    password: "{{ _messina_scylla_pipeline.password }}"
    tables: "{{ _pipeline_matched.tables | default(messina_tables) | rejectattr('name', 'in', _pipeline_matched.dropped | default([])) }}"
  when: not _messina_scylla_is_ours
  vars:
    ansible_python_interpreter: "{{ _messina_python }}"
