---
- name: migrate | Give PostgreSQL the table's new shape # noqa: run-once[task]
  run_once: true
  block:
    - name: migrate | Require a table, and the controller's version of Messina
      ansible.builtin.assert:
        that: migrate_table | default('') | length > 0 and _messina_runtime_ready
        fail_msg: >-
          {{ 'Name the table with -e migrate_table=KEYSPACE.TABLE.' if _messina_runtime_ready
             else "This host's copy of Messina differs from the controller's. Run messina.stack.site first." }}
        quiet: true

    - name: migrate | Match the list's patterns
      ansible.builtin.import_tasks: match.yml

    - name: migrate | Leave the changes to a cluster that is not ours to its owner
      ansible.builtin.import_tasks: requirements.yml

    - name: migrate | Move {{ migrate_table | default('') }}
      messina.stack.table_migration:
        scylla: "{{ _messina_scylla_admin }}"
        postgres: "{{ _messina_postgres }}"
        tables: "{{ _messina_tables }}"
        table: "{{ migrate_table }}"
        kafka_prefix: "{{ messina_kafka_prefix }}"
      register: _pipeline_migration
      vars:
        ansible_python_interpreter: "{{ _messina_python }}"

    - name: migrate | Show what moves
      ansible.builtin.debug:
        msg: "{{ _pipeline_migration.plan or 'The table is not blocked, so it stays on its topic.' }}"

# Also when nothing moved: an earlier run may have ended just before this.
- name: migrate | Make the topic, and point the sink at it
  ansible.builtin.import_tasks: tables.yml
