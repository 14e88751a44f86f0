---
- name: run | Start the node at boot
  ansible.builtin.systemd_service:
    name: scylla-server
    enabled: true
  when: _scylla_has_packages

- name: run | Change the superuser's password, which the nodes are awaited with # noqa: run-once[task]
  messina.stack.scylla_password:
    scylla: "{{ _messina_scylla_admin }}"
    previous: "{{ messina_scylla_admin_previous_passwords }}"
  when: messina_scylla_admin_previous_passwords is defined and _messina_runtime_ready and _scylla_has_packages
  run_once: true
  vars:
    ansible_python_interpreter: "{{ _messina_python }}"

- name: run | Take the nodes one at a time
  ansible.builtin.include_tasks: start.yml
  loop: "{{ _scylla_start_order }}"
  loop_control:
    loop_var: _scylla_turn
