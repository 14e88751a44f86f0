---
- name: Converge production
  ansible.builtin.import_playbook: _production.yml

- name: Converge monitoring
  ansible.builtin.import_playbook: _monitoring.yml

- name: Converge the drill hosts
  ansible.builtin.import_playbook: _drill_hosts.yml
