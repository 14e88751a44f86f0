---
- name: pipeline | Take a step, from one host # noqa: run-once[task]
  run_once: true
  block:
    - name: pipeline | Take the step {{ _recovery_step }}
      messina.stack.pipeline_recovery:
        step: "{{ _recovery_step }}"
        began: "{{ hostvars[messina_pipeline_hosts[0]]._recovery_began }}"
        timeout: "{{ recovery_wait_seconds | default(omit) }}"
        recovered: "{{ _recovery_recovered | default(omit) }}"
      environment: "{{ _recovery_environment }}"
      register: _recovery_stepped
      vars:
        ansible_python_interpreter: "{{ _messina_python }}"

    - name: pipeline | Show the result
      ansible.builtin.debug:
        msg: "{{ _recovery_stepped.summary }}"
