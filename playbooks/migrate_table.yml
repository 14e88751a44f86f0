---
# A table or one of its columns was made again with another type, and `messina status` says that
# its schema evolution is blocked. This moves it to its next topic, and keeps its history:
#
#   ansible-playbook messina.stack.migrate_table -i INVENTORY -e migrate_table=KEYSPACE.TABLE
#
# Add --check to see the plan first. docs/operating.md says what is kept, and under which names.
- name: Move a table to its next topic
  hosts: pipeline
  become: true
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Check the shared variables # noqa: run-once[task]
      messina.stack.variables_check:
        roles: messina
      run_once: true

    - name: Move the table
      ansible.builtin.import_role:
        name: messina.stack.pipeline
        tasks_from: migrate
