---
- name: table | Restore a table or a keyspace # noqa: run-once[task]
  run_once: true
  environment: "{{ _recovery_environment }}"
  vars:
    ansible_python_interpreter: "{{ _messina_python }}"
  module_defaults:
    messina.stack.table_restore:
      table: "{{ recovery_table | default('') or recovery_keyspace | default('') ~ '.*' }}"
      backup: "{{ recovery_backup | default(omit) }}"
      into: "{{ recovery_into | default(omit) }}"
      until: "{{ recovery_until | default(omit) }}"
      confirm: "{{ recovery_confirm | default(omit) }}"
      only_keys: "{{ recovery_keys | default(omit) }}"
      mistake_until: "{{ recovery_mistake_until | default(omit) }}"
      ignore_writers: "{{ recovery_ignore_writers | default(omit) }}"
      accept_inexact: "{{ recovery_accept_inexact | default(omit) }}"
      origin: "{{ recovery_from | default(omit) }}"
      without_columns: "{{ recovery_without_columns | default(omit) }}"
  block:
    # A misspelt recovery_keys would restore every row. No other mistake may hold a restore up.
    - name: table | Refuse a recovery variable that does not exist
      messina.stack.inventory_check:
        only: recovery_variables
        variables: "{{ _messina_variable_names }}"
        groups: "{{ _messina_groups }}"
        roles: "{{ _messina_roles }}"
        others: "{{ messina_other_variables }}"
      delegate_to: localhost
      vars:
        ansible_become: false
        ansible_python_interpreter: "{{ ansible_playbook_python }}"

    - name: table | Check the request
      ansible.builtin.import_tasks: refuse.yml
      vars:
        _recovery_refusals: "{{ _recovery_own + _recovery_needs }}"
        _recovery_own:
          - applies: "{{ [recovery_table | default(''), recovery_keyspace | default('')] | select | length != 1 }}"
            why: Give either -e recovery_table=KEYSPACE.TABLE or -e recovery_keyspace=KEYSPACE.
          - applies: "{{ recovery_keys is defined and not recovery_keys }}"
            why: recovery_keys is empty. Name some keys, or leave it out to restore every row.

    - name: table | Make the plan
      messina.stack.table_restore:
      register: _recovery_plan
      check_mode: true
      changed_when: ansible_check_mode

    - name: table | Show the plan
      ansible.builtin.debug:
        msg: "{{ _recovery_plan.summary }}"

    - name: table | Start the restore, or join the one that is running
      messina.stack.table_restore:
      register: _recovery_job
      async: "{{ _recovery_longest_seconds }}"
      poll: 0
      when: not ansible_check_mode

    - name: table | Follow it
      ansible.builtin.import_tasks: follow.yml
      when: not ansible_check_mode
