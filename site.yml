---
- name: Converge everything
  ansible.builtin.import_playbook: messina.stack.site
