---
- name: configure | Keep its certificate
  ansible.builtin.import_role:
    name: messina.stack.messina
    tasks_from: certificate
  vars:
    _messina_holder: { name: postgres, group: postgres }

- name: configure | Write the settings
  ansible.builtin.template:
    src: messina.conf.j2
    dest: "{{ _postgres_directory }}/conf.d/messina.conf"
    mode: "0644"
    # Asking for one setting makes the server check them all.
    validate: >-
      /usr/lib/postgresql/{{ _postgres_version }}/bin/postgres -C port --config-file=%s
      -D /var/lib/postgresql/{{ _postgres_version }}/main
  register: _postgres_settings_file

- name: configure | Say who may connect
  ansible.builtin.template:
    src: pg_hba.conf.j2
    dest: "{{ _postgres_directory }}/pg_hba.conf"
    owner: postgres
    group: postgres
    mode: "0640"
  register: _postgres_access_file

- name: configure | Have systemd restart the server whenever it stops
  ansible.builtin.copy:
    src: restart.conf
    dest: /etc/systemd/system/{{ _postgres_unit }}.d/
    mode: "0644"
    directory_mode: "0755"

# They are a whole database, which no erasure reaches.
- name: configure | Let the files that a restore set aside expire after 14 days
  ansible.builtin.template:
    src: expiry.cron.j2
    dest: /etc/cron.d/messina-postgres-expiry
    mode: "0644"
  when: postgres_backup | bool
