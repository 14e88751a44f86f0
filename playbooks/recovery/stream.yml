---
# Kafka or one of its topics is lost:
#
#   ansible-playbook messina.stack.recovery.stream -i INVENTORY
- name: Stop the pipeline
  hosts: pipeline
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

    - name: Write the host's configuration, which a new machine lacks
      ansible.builtin.import_role:
        name: messina.stack.messina
        tasks_from: config

    - name: Show where each table stands
      ansible.builtin.import_role:
        name: messina.stack.recovery
        tasks_from: pipeline
      vars:
        _recovery_step: plan

    - name: Stop the services that use Kafka
      ansible.builtin.import_role:
        name: messina.stack.recovery
        tasks_from: stop
      vars:
        _recovery_services: [messina-capture, messina-promote, messina-archive]

- name: Stop Connect, which remembers what Kafka has forgotten
  hosts: kafka_connect
  become: true
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Stop the workers
      ansible.builtin.import_role:
        name: messina.stack.recovery
        tasks_from: stop
      vars:
        _recovery_services: [kafka-connect]

- name: Provision Kafka
  hosts: kafka
  become: true
  gather_facts: false
  any_errors_fatal: true
  roles: [messina.stack.kafka]

- name: Send capture back to the watermark
  hosts: pipeline
  become: true
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Restart each table whose topic was lost
      ansible.builtin.import_role:
        name: messina.stack.recovery
        tasks_from: pipeline
      vars:
        _recovery_step: restart
      when: not ansible_check_mode

- name: Make the topics and connectors, and start everything
  ansible.builtin.import_playbook: ../_production.yml
  when: not ansible_check_mode

- name: Wait for the replica
  hosts: pipeline
  become: true
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Wait for every table, and then for its archive
      ansible.builtin.include_role:
        name: messina.stack.recovery
        tasks_from: pipeline
      vars:
        _recovery_recovered: Kafka
      loop: [catch_up, await_archive]
      loop_control:
        loop_var: _recovery_step
      when: not ansible_check_mode

- name: Take a backup, since no replay can cross the loss
  ansible.builtin.import_playbook: ../backup.yml
  when: messina_backup_repository | default('') | length > 0 and groups['scylla'] | default([]) | length > 0 and not ansible_check_mode
