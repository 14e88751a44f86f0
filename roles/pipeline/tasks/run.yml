---
- name: run | Keep each service running
  ansible.builtin.include_role:
    name: messina.stack.messina
    tasks_from: service
    apply:
      tags: [tables]
  vars:
    _messina_service: messina-{{ _pipeline_service }}
    _messina_service_files: "{{ _messina_job_inputs.files }}"
    _messina_service_digest: "{{ _messina_job_inputs.digest }}"
  loop: "{{ _pipeline_services | list }}"
  loop_control:
    loop_var: _pipeline_service
