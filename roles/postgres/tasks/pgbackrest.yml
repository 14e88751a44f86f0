---
- name: pgbackrest | Create its directory in the repository
  ansible.builtin.file:
    path: "{{ _postgres_backup_all_settings['repo1-path'] }}"
    state: directory
    owner: postgres
    group: postgres
    mode: "0750"
  when: _postgres_backup_all_settings['repo1-type'] == 'posix' and _postgres_clusters.matched > 0

- name: pgbackrest | Write its settings
  ansible.builtin.template:
    src: pgbackrest.conf.j2
    dest: /etc/pgbackrest.conf
    owner: root
    group: postgres
    mode: "0640"
  diff: false # they hold the keys
  when: _postgres_clusters.matched > 0

- name: pgbackrest | Write its schedule
  ansible.builtin.template:
    src: pgbackrest.cron.j2
    dest: /etc/cron.d/messina-postgres
    mode: "0644"
