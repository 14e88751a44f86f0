---
# Restart services, one live host at a time. --limit chooses hosts.
#
#   ansible-playbook messina.stack.restart -i INVENTORY -e restart_groups=scylla,kafka
- name: Choose what to restart
  hosts: scylla:kafka:schema_registry:kafka_connect
  become: true
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Check the shared variables # noqa: run-once[task]
      messina.stack.variables_check:
        roles: messina
      run_once: true

    - name: Mark the services as out of date
      ansible.builtin.import_role:
        name: messina.stack.messina
        tasks_from: restart

- name: Restart them, as after any change
  ansible.builtin.import_playbook: _production.yml
