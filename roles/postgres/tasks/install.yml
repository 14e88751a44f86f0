---
- name: install | Have the package create its cluster in UTF-8, with checksums
  ansible.builtin.copy:
    src: messina.conf
    # The slash has the directory created.
    dest: "{{ _postgres_mark | dirname }}/"
    mode: "0644"
    directory_mode: "0755"

- name: install | See whether the packages are there
  ansible.builtin.command:
    argv: "{{ ['dpkg-query', '--show', '--showformat=${db:Status-Status} '] + _postgres_wanted_packages }}"
    expand_argument_vars: false
  register: _postgres_packages
  changed_when: ansible_check_mode and not _postgres_is_installed
  failed_when: _postgres_packages.rc > 1
  check_mode: false

- name: install | Install the server, sudo to become its user, and what backs it up
  ansible.builtin.apt:
    name: "{{ _postgres_wanted_packages }}"
    install_recommends: false
    fail_on_autoremove: true
    update_cache: true
    lock_timeout: 300
  when: not (_postgres_is_installed or ansible_check_mode)

- name: install | Find the cluster
  ansible.builtin.find:
    paths: /etc/postgresql
    patterns: postgresql.conf
    recurse: true
    depth: 3
  register: _postgres_clusters

- name: install | Require a single cluster
  ansible.builtin.assert:
    that: _postgres_clusters.matched == 1
    fail_msg: >-
      Expected one PostgreSQL cluster, and found {{ _postgres_clusters.matched }}.
      `pg_lsclusters` lists them; keep or create one, named main.
    quiet: true
  when: _postgres_is_installed or not ansible_check_mode
