---
- name: table | Restore a table # noqa: run-once[task]
  run_once: true
  block:
    - name: table | Refuse what cannot be done
      ansible.builtin.fail:
        msg: "{{ (_recovery_refusals | selectattr('applies') | first).why }}"
      when: _recovery_refusals | selectattr('applies') | length > 0
      vars:
        _recovery_refusals:
          - applies: "{{ not recovery_table | default('') }}"
            why: Name the table with -e recovery_table=KEYSPACE.TABLE.
          - applies: "{{ recovery_keys is defined }}"
            why: >-
              Restoring only recovery_keys is not offered yet.
              Restore beside the table with recovery_into, and copy those rows from there.
          - applies: "{{ not _messina_has_backup }}"
            why: The inventory names no backups. Set messina_backup_repository and run site.yml.
          - applies: "{{ not _messina_runtime_ready }}"
            why: This node's copy of Messina differs from the controller's. Run site.yml, then check again.

    - name: table | Make the plan
      messina.stack.table_restore:
        table: "{{ recovery_table }}"
        backup: "{{ recovery_backup | default(omit) }}"
        into: "{{ recovery_into | default(omit) }}"
        until: "{{ recovery_until | default(omit) }}"
        confirm: "{{ recovery_confirm | default(omit) }}"
      register: _recovery_plan
      check_mode: true
      changed_when: ansible_check_mode
      vars:
        ansible_python_interpreter: "{{ _messina_python }}"

    - name: table | Show the plan
      ansible.builtin.debug:
        msg: "{{ _recovery_plan.summary }}"

    # With async it runs detached on the node, so losing the controller does not stop it.
    - name: table | Restore {{ recovery_table | default('') }}
      messina.stack.table_restore:
        table: "{{ recovery_table }}"
        backup: "{{ _recovery_plan.restore.backup }}"
        into: "{{ recovery_into | default(omit) }}"
        until: "{{ recovery_until | default(omit) }}"
        confirm: "{{ recovery_confirm | default(omit) }}"
      register: _recovery_result
      async: 604800
      poll: 2
      when: not ansible_check_mode
      vars:
        ansible_python_interpreter: "{{ _messina_python }}"

    - name: table | Show the result
      ansible.builtin.debug:
        msg: "{{ _recovery_result.summary }}"
      when: not ansible_check_mode
