---
# PostgreSQL is lost:
#
#   ansible-playbook messina.stack.recovery.replica -i INVENTORY -e recovery_confirm=CLUSTER_NAME
#
# If you have restored it by your own means, pass -e recovery_postgres_restored=true instead.
- name: Restore PostgreSQL
  hosts: postgres:pipeline
  become: true
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Check the shared variables # noqa: run-once[task]
      messina.stack.variables_check:
        roles: messina
      run_once: true

    - name: Check the inventory
      ansible.builtin.import_role:
        name: messina.stack.recovery
        tasks_from: begin

    - name: Restore it with pgBackRest
      when: inventory_hostname in messina_postgres_hosts and not recovery_postgres_restored | default(false) | bool
      block:
        - name: Install the software, which a new machine lacks
          ansible.builtin.import_role:
            name: messina.stack.postgres
            tasks_from: prepare

        - name: Restore the databases
          ansible.builtin.import_role:
            name: messina.stack.recovery
            tasks_from: replica

- name: Have the registry start afresh from its database
  hosts: schema_registry
  become: true
  gather_facts: false
  tasks:
    - name: Stop it
      ansible.builtin.import_role:
        name: messina.stack.recovery
        tasks_from: stop
      vars:
        _recovery_services: [schema-registry]

# The services then put lost schemas and columns back, and rewind the sinks.
- name: Bring every host in line
  ansible.builtin.import_playbook: ../_production.yml
  when: not ansible_check_mode
  vars:
    _postgres_was_replaced: "{{ recovery_postgres_restored | default(false) | bool }}"

- name: Wait for the replica
  hosts: pipeline
  become: true
  gather_facts: false
  tasks:
    - name: Wait for every table
      ansible.builtin.import_role:
        name: messina.stack.recovery
        tasks_from: pipeline
      vars:
        _recovery_step: catch_up
        _recovery_recovered: PostgreSQL
      when: not ansible_check_mode
