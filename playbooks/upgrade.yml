---
# Upgrade ScyllaDB to the newest release that scylla_version allows, one node at a time:
#
#   ansible-playbook messina.stack.upgrade -i INVENTORY
#
# It takes a backup first, unless you add -e upgrade_backup=false.
- name: Require the nodes
  ansible.builtin.import_playbook: _need_nodes.yml

- name: Check the inventory
  ansible.builtin.import_playbook: validate.yml

- name: Take a backup first
  ansible.builtin.import_playbook: backup.yml
  when: messina_backup_repository | default('') | length > 0 and upgrade_backup | default(true) | bool

- name: Upgrade ScyllaDB
  hosts: scylla
  become: true
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Upgrade each node
      ansible.builtin.import_role:
        name: messina.stack.scylla
        tasks_from: upgrade

- name: Upgrade the drill's nodes, which restore production's files
  hosts: drill
  become: true
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Upgrade each node
      ansible.builtin.import_role:
        name: messina.stack.scylla
        tasks_from: upgrade

- name: Apply the new release's settings, and whatever else has changed
  ansible.builtin.import_playbook: site.yml
