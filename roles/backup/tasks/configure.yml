---
- name: configure | Write the host's configuration
  ansible.builtin.import_role:
    name: messina.stack.messina
    tasks_from: config

- name: configure | Write what runs the agent, and the cron jobs
  ansible.builtin.template:
    src: "{{ item | basename }}.j2"
    dest: "{{ item }}"
    mode: "{{ '0755' if item == _backup_agent_keeper else '0644' }}"
  loop:
    - "{{ '/etc/systemd/system/messina-agent.service' if _backup_has_systemd else _backup_agent_keeper }}"
    - /etc/cron.d/messina-backup
    - /etc/cron.d/messina-drill
