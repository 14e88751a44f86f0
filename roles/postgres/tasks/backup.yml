---
- name: backup | Give the cron job a place for its exit status
  ansible.builtin.file:
    path: "{{ _messina_postgres_backup_status | dirname }}"
    state: directory
    owner: postgres
    mode: "0755"

- name: backup | Work as the superuser
  become: true
  become_user: postgres
  vars:
    ansible_remote_tmp: /var/tmp
    _postgres_stanza: "{{ _postgres_listing.stdout | from_json | first }}"
    _postgres_own_backups: >-
      {{ _postgres_stanza.backup | selectattr('database.id', '==', _postgres_stanza.db | map(attribute='id') | max) }}
  block:
    - name: backup | Check that the repository is this server's, or make it so
      ansible.builtin.command:
        argv: [pgbackrest, --stanza=messina, --log-level-console=info, "{{ item }}"]
      loop: "{{ ['stanza-create'] + (['stanza-upgrade'] if postgres_backup_adopt | bool or _postgres_was_replaced | default(false) else []) }}"
      register: _postgres_claim
      changed_when: _postgres_claim.rc == 0 and 'already' not in _postgres_claim.stdout
      failed_when: _postgres_claim.rc not in [0, 28] # 28: it is another server's
      timeout: 600

    - name: backup | Refuse to take a lost server's place
      ansible.builtin.assert:
        that: _postgres_claim.results[-1].rc == 0
        fail_msg: >-
          The repository has the backups of another PostgreSQL. If that server is lost, run
          messina.stack.recovery.replica. To back up this server there instead, run once with -e postgres_backup_adopt=true.
        quiet: true

    - name: backup | List the backups
      ansible.builtin.command:
        argv: [pgbackrest, --stanza=messina, --output=json, info]
      register: _postgres_listing
      changed_when: false
      timeout: 600

    - name: backup | Take the first
      ansible.builtin.command:
        argv: [pgbackrest, --stanza=messina, --type=full, backup]
      changed_when: true
      timeout: 86400
      when: _postgres_own_backups | length == 0

- name: backup | Archive a server that was restored by other means on a timeline of its own
  messina.stack.postgres_restore:
    version: "{{ _postgres_version }}"
    adopt: true
  vars:
    ansible_python_interpreter: "{{ _messina_python }}"
  timeout: 86400
  when: _postgres_was_replaced | default(false)

- name: backup | Let its verifications be recorded
  ansible.builtin.import_tasks: verification.yml
