---
- name: health | Reach the repository from this node
  ansible.builtin.command:
    argv: ["{{ _messina_venv }}/bin/messina", backup, list, --config, "{{ _messina_config_file }}"]
  changed_when: false
  timeout: 600
  when: not ansible_check_mode
