---
- name: Install what makes scans quicker
  ansible.builtin.import_tasks: install.yml
  when: pipeline_compiled | bool

- name: Run the pipeline
  tags: [tables]
  block:
    - name: Apply the table list, from one host
      ansible.builtin.import_tasks: tables.yml

    - name: Run the services
      ansible.builtin.import_tasks: services.yml

    - name: Check that they work
      ansible.builtin.import_tasks: health.yml

- name: Schedule reconciliation
  ansible.builtin.import_tasks: schedule.yml
