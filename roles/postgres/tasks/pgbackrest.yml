---
- name: pgbackrest | Create its directory in the repository
  ansible.builtin.file:
    path: "{{ _postgres_backup_all_settings['repo1-path'] }}"
    state: directory
    owner: postgres
    group: postgres
    mode: "0750"
  when: _postgres_backup_all_settings['repo1-type'] == 'posix' and _postgres_clusters.matched > 0

# pgBackRest cannot encrypt a repository later, and with a passphrase it could neither read nor add to it.
- name: pgbackrest | Find out whether its repository was begun without encryption
  when: postgres_backup_allow_unencrypted | bool and postgres_backup_passphrase | length > 0 and _postgres_clusters.matched > 0
  block:
    - name: pgbackrest | Try the passphrase
      ansible.builtin.command:
        argv: [pgbackrest, --config=/dev/stdin, --stanza=messina, --output=json, info]
        stdin: "{{ lookup('ansible.builtin.template', 'pgbackrest.conf.j2') }}"
      become: true
      become_user: postgres
      vars:
        ansible_remote_tmp: /var/tmp
        _postgres_backup_is_encrypted: true
      register: _postgres_backup_trial
      changed_when: false
      failed_when: false
      check_mode: false
      no_log: true
      timeout: 600

    - name: pgbackrest | Keep its settings as they are, unless that gave an answer
      ansible.builtin.assert:
        that: _postgres_backup_began_plain or (_postgres_backup_trial.rc == 0 and '"code":99' not in _postgres_backup_trial.stdout)
        fail_msg: >-
          pgBackRest cannot read its repository, so its settings were left alone. Check the store and postgres_backup_passphrase.
          {{ (_postgres_backup_trial.stdout ~ _postgres_backup_trial.stderr) | regex_search('\[(\w+Error|\d{3})\][ -~]{0,300}') or '' }}
        quiet: true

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
