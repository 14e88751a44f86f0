---
- name: Say that there will be no backups
  ansible.builtin.debug:
    msg: This cluster is not backed up. Set messina_backup_repository to s3://BUCKET/PREFIX.
  when: not _messina_has_backup

- name: Set up backups
  when: _messina_has_backup
  block:
    - name: Check the settings
      ansible.builtin.import_tasks: preflight.yml

    - name: Install cron
      ansible.builtin.import_tasks: install.yml

    - name: Write the job and the agent's unit
      ansible.builtin.import_tasks: configure.yml
      tags: [tables]

    - name: Run the agent
      ansible.builtin.import_tasks: run.yml
      tags: [tables]

    - name: Check that backups can work
      ansible.builtin.import_tasks: health.yml
