---
# A table has left messina_tables, and `messina status` shows it as stopped. This removes its replica,
# history, topics, subjects, connector and CDC log, and none of its rows in ScyllaDB:
#
#   ansible-playbook messina.stack.remove_table -i INVENTORY -e remove_table=KEYSPACE.TABLE -e remove_confirm=CLUSTER_NAME
#
# Without the confirmation, or with --check, it only shows the plan. docs/removing.md says what stays.
- name: Remove what a stopped table has left
  hosts: pipeline
  become: true
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Check the shared variables # noqa: run-once[task]
      messina.stack.variables_check:
        roles: messina
      run_once: true

    - name: Remove the table
      ansible.builtin.import_role:
        name: messina.stack.pipeline
        tasks_from: remove
