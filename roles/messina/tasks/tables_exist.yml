---
# A blank cluster is judged on the controller, so that not even Messina is installed first.
- name: tables_exist | Require each listed table, or a CQL file that creates it
  messina.stack.tables_check:
    scylla: "{{ _messina_scylla_admin }}"
    tables: "{{ _messina_named_tables | map(attribute='name') }}"
    files: "{{ _messina_cql_files }}"
    installed: "{{ not _messina_cluster_is_blank }}"
  delegate_to: "{{ 'localhost' if _messina_cluster_is_blank else inventory_hostname }}"
  vars:
    ansible_become: "{{ not _messina_cluster_is_blank }}"
    ansible_python_interpreter: "{{ ansible_playbook_python if _messina_cluster_is_blank else _messina_python }}"
  when:
    - _messina_named_tables | length > 0 and messina_pipeline_hosts | length > 0
    - inventory_hostname in (ansible_play_batch | select('in', messina_scylla_hosts))[:1]
    - not _messina_tables_come_from_backup | default(false)
