---
- name: configure | Keep its certificate
  ansible.builtin.import_role:
    name: messina.stack.messina
    tasks_from: certificate
  vars:
    _messina_holder: { name: scylla, group: scylla, peer: true }

- name: configure | Hash the superuser's password
  ansible.builtin.command:
    # A fixed salt gives the same file on every run, from every controller.
    argv: [openssl, passwd, "-6", -stdin, -salt, "{{ (messina_cluster_name | hash('sha256'))[:16] }}"]
    stdin: "{{ _messina_scylla_admin.password }}"
  register: _scylla_superuser
  changed_when: false
  check_mode: false
  no_log: true
  when: _scylla_has_packages

- name: configure | Write the node's rack, and a copy of its settings that diffs may show
  ansible.builtin.template:
    src: "{{ item | basename }}.j2"
    dest: "{{ item }}"
    mode: "0640"
    group: "{{ 'scylla' if _scylla_has_packages else omit }}"
  loop:
    - /etc/scylla/cassandra-rackdc.properties
    - /etc/scylla/messina-settings.yaml

- name: configure | Write scylla.yaml
  ansible.builtin.template:
    src: scylla.yaml.j2
    dest: /etc/scylla/scylla.yaml
    mode: "0640"
    group: scylla
  diff: false
  when: _scylla_has_packages

- name: configure | Have systemd restart the node whenever it stops
  ansible.builtin.template:
    src: messina.conf.j2
    dest: "{{ _scylla_drop_in }}"
    mode: "0644"
