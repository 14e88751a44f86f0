---
- name: exporters | Keep the certificate
  ansible.builtin.import_role:
    name: messina.stack.messina
    tasks_from: certificate
  vars:
    _messina_holder: { name: exporter, group: messina-exporter }

- name: exporters | Create the directory
  ansible.builtin.file:
    path: /etc/messina/exporter
    state: directory
    mode: "0755"

- name: exporters | Write the settings
  ansible.builtin.copy:
    content: "{{ _monitoring_exporter | to_nice_yaml(indent=2) }}"
    dest: /etc/messina/exporter/settings.yml
    mode: "0644"

- name: exporters | Write the password
  ansible.builtin.copy:
    content: "{{ messina_monitoring_password }}"
    dest: "{{ _monitoring_exporter.password.file }}"
    group: messina-exporter
    mode: "0640"
  diff: false

- name: exporters | Let PostgreSQL's exporter read the statistics
  when: "'postgres' in _monitoring_own_relays and not _monitoring_is_blank"
  become: true
  become_user: postgres
  vars:
    ansible_python_interpreter: "{{ _messina_python }}"
    ansible_remote_tmp: /var/tmp
  block:
    - name: exporters | Create its login, which needs no password
      community.postgresql.postgresql_user:
        login_db: postgres
        login_unix_socket: /run/postgresql
        name: messina-postgres-exporter

    - name: exporters | Make it a monitor
      community.postgresql.postgresql_membership:
        login_db: postgres
        login_unix_socket: /run/postgresql
        groups: pg_monitor
        target_roles: messina-postgres-exporter
