---
- name: controller_config | Configure the command line on the controller # noqa: run-once[task]
  when: messina_controller_config | length > 0 and _messina_knows_tables
  run_once: true
  delegate_to: localhost
  vars:
    ansible_become: false
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    _messina_tls: "{{ messina_controller_config | expanduser | realpath | splitext | first }}-tls"
  block:
    - name: controller_config | Write the authorities beside its file
      messina.stack.tls_trust:
        directory: "{{ _messina_tls }}"
        authorities: "{{ _messina_authorities }}"
        gated: false

    - name: controller_config | Write its file
      ansible.builtin.copy:
        content: "# Written by Ansible, from the inventory.\n{{ _messina_controller_settings | to_nice_yaml(indent=2) }}"
        dest: "{{ messina_controller_config }}"
        mode: "0600"
        validate: "{{ ansible_playbook_python | quote }} {{ _messina_check_config }}"
      diff: false
