---
# A materialized view is wrong or gone, and its base table is right:
#
#   ansible-playbook messina.stack.recovery.view -i INVENTORY -e recovery_view=KEYSPACE.VIEW
- name: Require the nodes
  ansible.builtin.import_playbook: ../_need_nodes.yml

- name: Rebuild a view from its base table
  hosts: scylla
  become: true
  gather_facts: false
  tasks:
    - name: Check the shared variables # noqa: run-once[task]
      messina.stack.variables_check:
        roles: messina
      run_once: true

    - name: Rebuild the view
      ansible.builtin.import_role:
        name: messina.stack.recovery
        tasks_from: view
