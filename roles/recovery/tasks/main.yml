---
- name: Ask which disaster it is
  ansible.builtin.fail:
    msg: Run a playbook such as messina.stack.recovery.table, or import this role with `tasks_from` set to its name.
