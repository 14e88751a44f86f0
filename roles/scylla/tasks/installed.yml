---
- name: installed | See which release is installed
  ansible.builtin.command:
    argv: "{{ _scylla_package_query }}"
    expand_argument_vars: false
  register: _scylla_packages
  changed_when: false
  failed_when: _scylla_packages.rc > 1
  check_mode: false
