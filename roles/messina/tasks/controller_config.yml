---
- name: controller_config | Write a configuration file for the controller # noqa: run-once[task]
  ansible.builtin.copy:
    content: "# Written by Ansible, from the inventory.\n{{ _messina_controller_settings | to_nice_yaml(indent=2) }}"
    dest: "{{ messina_controller_config }}"
    mode: "0600"
    validate: "{{ ansible_playbook_python | quote }} {{ _messina_check_config }}"
  when: messina_controller_config | length > 0
  diff: false
  run_once: true
  delegate_to: localhost
  vars:
    ansible_become: false
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
