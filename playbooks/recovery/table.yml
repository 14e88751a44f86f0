---
# A table was truncated, dropped or badly written to. Stop its writers, then:
#
#   ansible-playbook messina.stack.recovery.table -i INVENTORY \
#     -e recovery_table=KEYSPACE.TABLE -e recovery_until=TIME -e recovery_confirm=CLUSTER_NAME
#
# Add --check to see the plan first. docs/restore.md describes the other variables.
- name: Require the nodes
  ansible.builtin.import_playbook: ../_need_nodes.yml

- name: Take a table back to a backup or an instant
  hosts: scylla
  become: true
  gather_facts: false
  tasks:
    - name: Check the shared variables # noqa: run-once[task]
      messina.stack.variables_check:
        roles: messina
      run_once: true

    - name: Restore the table
      ansible.builtin.import_role:
        name: messina.stack.recovery
        tasks_from: table
