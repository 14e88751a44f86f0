---
- name: services | Write the settings and the units
  ansible.builtin.import_tasks: configure.yml

- name: services | Give PostgreSQL and the repository each other's erasures # noqa: run-once[task]
  messina.stack.erasure_register:
  run_once: true
  when: _messina_has_backup and not ansible_check_mode
  vars:
    ansible_python_interpreter: "{{ _messina_python }}"

- name: services | Run them
  ansible.builtin.import_tasks: run.yml
