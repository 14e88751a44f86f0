---
- name: Install what makes scans quicker
  ansible.builtin.import_tasks: install.yml
  when: pipeline_compiled | bool

- name: Run the pipeline
  tags: [tables]
  block:
    - name: Apply the table list, from one host
      ansible.builtin.import_tasks: tables.yml

    - name: Write the settings and the units
      ansible.builtin.import_tasks: configure.yml

    - name: Give PostgreSQL and the repository each other's erasures # noqa: run-once[task]
      messina.stack.erasure_register:
      run_once: true
      when: _messina_has_backup and not ansible_check_mode
      vars:
        ansible_python_interpreter: "{{ _messina_python }}"

    - name: Run the services
      ansible.builtin.import_tasks: run.yml

    - name: Check that they work
      ansible.builtin.import_tasks: health.yml

- name: Schedule reconciliation
  ansible.builtin.import_tasks: schedule.yml
