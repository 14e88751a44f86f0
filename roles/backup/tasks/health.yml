---
- name: health | Reach the repository from this node
  ansible.builtin.command:
    argv: ["{{ _messina_venv }}/bin/messina", backup, list, --config, "{{ _messina_config_file }}"]
  changed_when: false
  timeout: 600
  when: not ansible_check_mode

# On our own nodes, the scylla role has logged in.
- name: health | Log in to ScyllaDB, as a backup would
  messina.stack.scylla_snapshot:
  check_mode: true
  changed_when: false
  when: not (ansible_check_mode or scylla_managed | default(true) | bool)
  vars:
    ansible_python_interpreter: "{{ _messina_python }}"
