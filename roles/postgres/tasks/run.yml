---
- name: run | Start the server, now and at boot
  ansible.builtin.systemd_service:
    name: "{{ _postgres_unit }}"
    state: started
    enabled: true
    daemon_reload: true
  register: _postgres_service

# On every run, since it disturbs nobody and an earlier run may have died before it got here.
- name: run | Reload the configuration
  ansible.builtin.systemd_service:
    name: "{{ _postgres_unit }}"
    state: reloaded
  changed_when: _postgres_settings_file is changed or _postgres_access_file is changed

- name: run | Ask which settings wait for a restart
  community.postgresql.postgresql_query:
    login_db: postgres
    login_unix_socket: /run/postgresql
    query: SELECT name FROM pg_settings WHERE pending_restart
  register: _postgres_pending
  become: true
  become_user: postgres
  changed_when: false
  # After a crash, the server refuses connections until it has recovered.
  retries: 60
  delay: 2
  when: _postgres_answers
  vars:
    ansible_python_interpreter: "{{ _messina_python }}"
    ansible_remote_tmp: /var/tmp

- name: run | Restart the server for them
  ansible.builtin.systemd_service:
    name: "{{ _postgres_unit }}"
    state: restarted
  when: _postgres_pending.rowcount | default(0) > 0
