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
