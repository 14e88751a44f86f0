---
# Every node is lost. Put new or emptied machines in the inventory's scylla group, then:
#
#   ansible-playbook messina.stack.recovery.cluster -i INVENTORY \
#     -e recovery_until=latest -e recovery_confirm=CLUSTER_NAME
- name: Require the nodes
  ansible.builtin.import_playbook: ../_need_nodes.yml

- name: Provision empty nodes
  hosts: scylla
  become: true
  gather_facts: false
  any_errors_fatal: true
  pre_tasks:
    - name: Check the inventory
      ansible.builtin.import_role:
        name: messina.stack.messina
        tasks_from: validate

    - name: Ask for the point and the confirmation before the long part
      ansible.builtin.assert:
        that:
          - recovery_until | default('') | string | length > 0
          - ansible_check_mode or recovery_confirm | default('') == messina_cluster_name
        fail_msg: >-
          Set recovery_until to `latest`, a time or `backup`, and recovery_confirm to {{ messina_cluster_name }}.
        quiet: true
  roles:
    # The backup has the schema, and the record of the CQL files that made it.
    - role: messina.stack.scylla
      scylla_cql_files: []
    - role: messina.stack.backup

- name: Restore every keyspace
  hosts: scylla
  become: true
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Restore the schema, the roles and the rows
      ansible.builtin.import_role:
        name: messina.stack.recovery
        tasks_from: table
      vars:
        recovery_keyspace: "*"

- name: Point the other hosts at the new nodes
  ansible.builtin.import_playbook: ../_production.yml
  vars:
    _messina_tables_come_from_backup: true
