---
# A host whose copy of Messina or other settings are not the inventory's, or whose services are not running.
- name: catch_up | Converge a pipeline host
  when: _messina_is_pipeline
  block:
    - name: catch_up | Run its services
      ansible.builtin.import_tasks: services.yml

    - name: catch_up | Schedule its jobs
      ansible.builtin.import_tasks: schedule.yml

- name: catch_up | Converge a node's agent
  ansible.builtin.include_role:
    name: messina.stack.backup
    tasks_from: "{{ _pipeline_step }}"
  loop: [configure, run]
  loop_control:
    loop_var: _pipeline_step
  when: _messina_is_node and _messina_has_backup
