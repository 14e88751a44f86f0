---
# Ansible ends with success when a play has no hosts, which would pass for a backup or a restore.
- name: Refuse an inventory without ScyllaDB's nodes
  hosts: "{{ '!all' if groups['scylla'] | default([]) else 'all' }}"
  gather_facts: false
  any_errors_fatal: true
  tags: [always]
  tasks:
    - name: Say that this needs the nodes # noqa: run-once[task]
      ansible.builtin.fail:
        msg: >-
          This playbook works on ScyllaDB's nodes, and the group scylla has none. With only CQL, Messina cannot take or
          load snapshots, or change the cluster: ask whoever runs it. `messina undo` needs no nodes.
          See docs/existing-systems.md#what-needs-the-nodes.
      run_once: true
