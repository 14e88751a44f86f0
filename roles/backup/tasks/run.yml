---
- name: run | Run the agent under systemd
  ansible.builtin.import_role:
    name: messina.stack.messina
    tasks_from: service
  vars:
    _messina_service: messina-agent
    _messina_service_files: "{{ _messina_job_inputs.files }}"
    _messina_service_digest: "{{ _messina_job_inputs.digest }}"
  when: _backup_has_systemd

- name: run | Start the agent that cron keeps running
  ansible.builtin.command:
    argv: ["{{ _backup_agent_keeper }}"]
  register: _backup_keeper
  changed_when: _backup_keeper.stdout == 'started'
  timeout: 120
  when: not (_backup_has_systemd or ansible_check_mode)
