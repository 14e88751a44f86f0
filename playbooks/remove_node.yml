---
# Take a node out of its cluster, while it is still in the inventory:
#
#   ansible-playbook messina.stack.remove_node -i INVENTORY -e leaving_host=HOST -e leaving_confirm=CLUSTER_NAME
#
# Add -e leaving_is_dead=true if it will never run again.
- name: Require the nodes
  ansible.builtin.import_playbook: _need_nodes.yml

- name: Check the request
  hosts: scylla
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Check the inventory
      ansible.builtin.import_role:
        name: messina.stack.messina
        tasks_from: inventory

    - name: Check the host and the confirmation
      ansible.builtin.import_role:
        name: messina.stack.messina
        tasks_from: leaving
      vars:
        _messina_leaves: scylla

- name: Remove the node
  hosts: scylla:!{{ leaving_host | default('') }}
  become: true
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Move its data, and stop it
      ansible.builtin.import_role:
        name: messina.stack.scylla
        tasks_from: remove
