---
- name: Install and configure PostgreSQL
  ansible.builtin.import_tasks: prepare.yml

- name: Manage the cluster
  when: _postgres_clusters.matched > 0
  block:
    - name: Run the server
      ansible.builtin.import_tasks: run.yml

    # Before the databases: it refuses an empty server in the place of one that was backed up.
    - name: Back the server up
      ansible.builtin.include_tasks: backup.yml
      when: postgres_backup | bool and not ansible_check_mode

    - name: Stop backing it up
      ansible.builtin.file:
        path: "{{ item }}"
        state: absent
      loop: [/etc/cron.d/messina-postgres, "{{ _messina_postgres_backup_status }}"]
      when: not postgres_backup | bool

    - name: Create the databases and logins
      ansible.builtin.import_tasks: databases.yml
      when: _postgres_answers
