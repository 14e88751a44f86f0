---
- name: replica | Check the request
  ansible.builtin.import_tasks: refuse.yml
  vars:
    _recovery_refusals:
      - applies: "{{ not postgres_backup | bool }}"
        why: Messina does not back up this PostgreSQL. Restore it yourself, then add -e recovery_postgres_restored=true.
      - applies: "{{ not ansible_check_mode and recovery_confirm | default('') != messina_cluster_name }}"
        why: This stops PostgreSQL and replaces its databases. Set recovery_confirm to {{ messina_cluster_name }}.
      - applies: "{{ ansible_check_mode and not (_messina_runtime_ready and _postgres_is_installed) }}"
        why: No plan can be made until this host has PostgreSQL and the current Messina. A real run installs them, and sets any old files aside.

- name: replica | Restore PostgreSQL
  vars:
    ansible_python_interpreter: "{{ _messina_python }}"
  module_defaults:
    messina.stack.postgres_restore:
      version: "{{ _postgres_version }}"
      until: "{{ recovery_until | default('latest') | string }}"
  block:
    - name: replica | Make the plan
      messina.stack.postgres_restore:
      register: _recovery_plan
      check_mode: true
      changed_when: ansible_check_mode

    - name: replica | Show the plan
      ansible.builtin.debug:
        msg: "{{ _recovery_plan.summary }}"

    - name: replica | Stop promote, until the erasures have been applied again
      ansible.builtin.include_tasks:
        file: stop.yml
        apply:
          delegate_to: "{{ _recovery_pipeline_host }}"
      loop: "{{ messina_pipeline_hosts }}"
      loop_control:
        loop_var: _recovery_pipeline_host
      vars:
        _recovery_services: [messina-promote]
      when: not ansible_check_mode

    - name: replica | Restore it, or join the restore that is running
      messina.stack.postgres_restore:
      register: _recovery_restored
      async: "{{ _recovery_longest_seconds }}"
      poll: 3
      when: not ansible_check_mode

    - name: replica | Show the result
      ansible.builtin.debug:
        msg: "{{ _recovery_restored.summary }}"
      when: not ansible_check_mode
