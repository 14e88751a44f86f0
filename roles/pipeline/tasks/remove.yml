---
- name: remove | Remove a stopped table
  vars:
    ansible_python_interpreter: "{{ _messina_python }}"
  module_defaults:
    messina.stack.table_removal:
      table: "{{ remove_table | default('') }}"
      tables: "{{ messina_tables }}"
      scylla: "{{ _messina_scylla_admin if _messina_scylla_is_ours else omit }}"
      kafka: "{{ omit if messina_outside_kafka else _messina_kafka_admin }}"
      cdc: "{{ remove_cdc | default(omit) }}"
  block:
    - name: remove | Require a table, and the controller's version of Messina
      ansible.builtin.assert:
        that: remove_table | default('') | length > 0 and _messina_runtime_ready
        fail_msg: >-
          {{ 'Name the table with -e remove_table=KEYSPACE.TABLE.' if _messina_runtime_ready
             else "This host's copy of Messina differs from the controller's. Run messina.stack.site first." }}
        quiet: true

    # On every host, since any one of them may still be replicating it.
    - name: remove | Make the plan
      messina.stack.table_removal:
      register: _pipeline_removal
      check_mode: true
      changed_when: ansible_check_mode and _pipeline_removal is changed

    - name: remove | Carry it out, from one host # noqa: run-once[task]
      run_once: true
      block:
        - name: remove | Show the plan
          ansible.builtin.debug:
            msg: "{{ _pipeline_removal.plan }}"

        - name: remove | Require the cluster's name
          ansible.builtin.assert:
            that: ansible_check_mode or remove_confirm | default('') == messina_cluster_name
            fail_msg: Nothing was removed. To carry out that plan, add -e remove_confirm={{ messina_cluster_name }}.
            quiet: true

        - name: remove | Remove what the plan names
          messina.stack.table_removal:
          when: not ansible_check_mode
