---
- name: node_repair | Repair every table
  environment: "{{ _recovery_environment }}"
  vars:
    ansible_python_interpreter: "{{ _messina_python }}"
  block:
    - name: node_repair | Start the repair
      messina.stack.node_replacement:
        step: repair
        address: "{{ messina_address }}"
      register: _recovery_job
      async: "{{ _recovery_longest_seconds }}"
      poll: 0

    - name: node_repair | Follow it
      ansible.builtin.import_tasks: follow.yml

    - name: node_repair | Say where the old files are
      ansible.builtin.debug:
        msg: Whatever the node held is in {{ _recovery_aside.kept_in }}. That directory is removed after 14 days.
      when: _recovery_aside.kept_in | default('') | length > 0
