---
- name: install | Install cron
  ansible.builtin.apt:
    name: cron
    install_recommends: false

- name: install | Run cron
  ansible.builtin.systemd_service:
    name: cron
    state: started
    enabled: true
  register: _backup_cron
  failed_when: _backup_cron is failed and not ansible_check_mode

- name: install | Create the agent's user
  ansible.builtin.user:
    name: messina-agent
    system: true
    home: /nonexistent
    create_home: false
    shell: /usr/sbin/nologin
