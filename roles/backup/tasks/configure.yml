---
- name: configure | Write the host's configuration
  ansible.builtin.import_role:
    name: messina.stack.messina
    tasks_from: config
  tags: [tables]

- name: configure | Write the cron job and the agent's unit
  ansible.builtin.template:
    src: "{{ item | basename }}.j2"
    dest: "{{ item }}"
    mode: "0644"
  loop:
    - /etc/cron.d/messina-backup
    - /etc/systemd/system/messina-agent.service
