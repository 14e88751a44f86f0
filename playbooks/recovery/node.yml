---
# One node's disk is damaged or gone, and the other nodes are up:
#
#   ansible-playbook messina.stack.recovery.node -i INVENTORY \
#     -e recovery_node=HOST -e recovery_confirm=CLUSTER_NAME
#
# A new machine must have the old one's address.
- name: Require the nodes
  ansible.builtin.import_playbook: ../_need_nodes.yml

- name: Empty the node
  hosts: scylla
  become: true
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Check the inventory
      ansible.builtin.import_role:
        name: messina.stack.messina
        tasks_from: validate

    - name: Check the cluster, and set the node's files aside
      ansible.builtin.import_role:
        name: messina.stack.recovery
        tasks_from: node

- name: Fill the node from its peers
  hosts: _recovery_replaced
  become: true
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Start it in the place of its old self
      ansible.builtin.import_role:
        name: messina.stack.scylla
      vars:
        _scylla_replaces: "{{ _recovery_host_id }}"
      when: not _recovery_measured.has_joined

    - name: Note that it has joined
      messina.stack.node_replacement:
        step: joined
      vars:
        ansible_python_interpreter: "{{ _messina_python }}"

- name: Give the node its usual settings, and its backups
  hosts: _recovery_replaced
  become: true
  gather_facts: false
  any_errors_fatal: true
  roles: [messina.stack.scylla, messina.stack.backup]

- name: Repair
  hosts: _recovery_replaced
  become: true
  gather_facts: false
  tasks:
    - name: Repair every table
      ansible.builtin.import_role:
        name: messina.stack.recovery
        tasks_from: node_repair
