---
- name: packages | Remove Debian's exporter, which conflicts with the one in ScyllaDB's packages
  ansible.builtin.apt:
    name: prometheus-node-exporter
    state: absent
    lock_timeout: 300

- name: packages | Install them
  ansible.builtin.apt:
    name: scylla={{ _scylla_package_version }}
    update_cache: true
    fail_on_autoremove: true
    lock_timeout: 300

- name: packages | See which release that was
  ansible.builtin.import_tasks: installed.yml

- name: packages | Hold it there, so that no `apt upgrade` changes a running server
  ansible.builtin.template:
    src: scylla.pref.j2
    dest: /etc/apt/preferences.d/scylla.pref
    mode: "0644"
