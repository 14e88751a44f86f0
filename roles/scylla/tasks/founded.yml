---
# As its own only seed, the node would begin a second cluster if it ever lost its disk.
- name: founded | Note that the cluster exists
  ansible.builtin.set_fact:
    _scylla_founds_the_cluster: false

- name: founded | Write the settings again
  ansible.builtin.import_tasks: configure.yml

- name: founded | Restart the node with them
  ansible.builtin.include_tasks: start.yml
  vars:
    _scylla_turn: "{{ inventory_hostname }}"
