---
# Put the new hosts in the group scylla, then:  ansible-playbook messina.stack.add_node -i INVENTORY
- name: Require the nodes
  ansible.builtin.import_playbook: _need_nodes.yml

- name: Let the new nodes join, one at a time
  ansible.builtin.import_playbook: _production.yml

- name: Tidy up after them
  hosts: scylla
  become: true
  gather_facts: false
  serial: 1
  tasks:
    - name: Delete the rows that have moved
      ansible.builtin.import_role:
        name: messina.stack.scylla
        tasks_from: clean_up

- name: Watch them too
  ansible.builtin.import_playbook: _monitoring.yml
