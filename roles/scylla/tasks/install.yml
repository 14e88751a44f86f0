---
- name: install | Create the directories
  ansible.builtin.file:
    path: "{{ item }}"
    state: directory
    mode: "0755"
  loop: [/etc/scylla, /etc/scylla.d, "{{ _scylla_key_file | dirname }}", "{{ _scylla_drop_in | dirname }}", "{{ _scylla_exporter_drop_in | dirname }}"]

# First, so that a run which dies while installing does not leave a node that looks foreign.
- name: install | Mark the node as this role's
  ansible.builtin.copy:
    content: "{{ _scylla_identity | to_json }}"
    dest: /etc/scylla/messina-node.json
    mode: "0644"

- name: install | Keep the machine's metrics, which have no login, on loopback
  ansible.builtin.copy:
    content: "# Written by Ansible.\n[Service]\nIPAddressDeny=any\nIPAddressAllow=localhost\n"
    dest: "{{ _scylla_exporter_drop_in }}"
    mode: "0644"

- name: install | Point apt at the release
  ansible.builtin.import_tasks: repository.yml

- name: install | Install the packages
  ansible.builtin.include_tasks: packages.yml
  when: not (_scylla_is_whole or ansible_check_mode)

- name: install | Say that the packages would be installed
  ansible.builtin.debug:
    msg: ScyllaDB {{ _scylla_package_version }} would be installed.
  changed_when: true
  when: ansible_check_mode and not _scylla_is_whole
