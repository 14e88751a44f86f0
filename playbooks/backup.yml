---
# Take a backup now:  ansible-playbook messina.stack.backup -i INVENTORY
- name: Require the nodes
  ansible.builtin.import_playbook: _need_nodes.yml

- name: Back up the cluster
  hosts: scylla
  become: true
  gather_facts: false
  tasks:
    - name: Check the shared variables # noqa: run-once[task]
      messina.stack.variables_check:
        roles: messina
      run_once: true

    - name: Snapshot, upload, and clear old snapshots
      ansible.builtin.import_role:
        name: messina.stack.backup
        tasks_from: now
