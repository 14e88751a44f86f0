---
- name: preflight | Look for a cluster that this role did not create
  ansible.builtin.command:
    argv: [sh, -c, '[ -e "$1" ] || ls -d /etc/postgresql/*/*', sh, "{{ _postgres_mark }}"]
    expand_argument_vars: false
  register: _postgres_foreign
  changed_when: false
  failed_when: _postgres_foreign.rc not in [0, 2]
  check_mode: false

- name: preflight | Refuse to take over its logins and access rules
  ansible.builtin.assert:
    that: _postgres_foreign.stdout == ''
    fail_msg: >-
      {{ inventory_hostname }} has a PostgreSQL cluster that Messina did not create
      ({{ _postgres_foreign.stdout_lines | join(', ') }}), and it was left alone. Choose another host.
      Or, to let Messina replace its pg_hba.conf and its superuser's password, create an empty {{ _postgres_mark }}.
    quiet: true

- name: preflight | Measure the disk that holds the WAL, or will
  ansible.builtin.command:
    argv:
      - sh
      - -c
      - >-
        for place in /var/lib/postgresql/*/main/pg_wal /var/lib/postgresql/*/main /var/lib/postgresql /var/lib;
        do [ -e "$place" ] && exec df --output=size --block-size=1G "$place"; done
    expand_argument_vars: false
  register: _postgres_disk
  changed_when: false
  check_mode: false
  when: postgres_backup | bool

- name: preflight | Refuse what cannot work
  ansible.builtin.assert:
    that: item.holds
    fail_msg: "{{ item.otherwise }}"
    quiet: true
  loop:
    - name: system
      holds: "{{ _messina_system != 'Ubuntu 22' }}"
      otherwise: Messina needs PostgreSQL 15 or later, and Ubuntu 22.04 has 14. Use Ubuntu 24.04 or Debian for this host.
    - name: clients
      holds: "{{ (postgres_clients + postgres_extra_clients + postgres_superuser_clients) | reject('match', '[\\w.:-]+(/\\d{1,3})?\\Z') | list == [] }}"
      otherwise: Each of postgres_clients, postgres_extra_clients and postgres_superuser_clients must be one address, network or host name.
    - name: repository
      holds: "{{ not postgres_backup | bool or _messina_has_backup or 'repo1-path' in postgres_backup_settings }}"
      otherwise: postgres_backup needs messina_backup_repository, or a repository in postgres_backup_settings.
    - name: endpoint
      holds: >-
        {{ not postgres_backup | bool or _postgres_backup_all_settings['repo1-type'] != 's3'
           or _postgres_backup_all_settings['repo1-s3-endpoint'] | default('') is not match('http:') }}
      otherwise: >-
        pgBackRest reaches S3 only by HTTPS. Give repo1-s3-endpoint in postgres_backup_settings, or set postgres_backup to false.
    - name: passphrase
      holds: "{{ not postgres_backup | bool or 'encryption_key' not in _postgres_backup_store or postgres_backup_passphrase | length > 0 }}"
      otherwise: The backups are encrypted, and PostgreSQL's would not be. Run `messina secrets init` to make postgres_backup_passphrase.
    - name: schedule
      holds: >-
        {{ postgres_backup_schedule | list is subset(['full', 'diff', 'incr'])
           and postgres_backup_schedule.values() | select | reject('match', '[\d*][\w*/,-]*( +[\w*/,-]+){4}\Z') | list == [] }}
      otherwise: postgres_backup_schedule maps full, diff or incr to cron's five fields, such as `0 1 * * 0`.
  loop_control:
    label: "{{ item.name }}"

- name: preflight | Measure the memory
  ansible.builtin.setup:
    gather_subset: ["!all", "!min", hardware]
  when: _messina_production and ansible_facts['memtotal_mb'] is not defined
