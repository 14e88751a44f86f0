---
# Converge everything in the inventory. With `--tags tables`, apply only the table list.
- name: Converge what is asked for
  ansible.builtin.import_playbook: "{{ '_tables.yml' if ansible_run_tags | default([]) | list == ['tables'] else '_everything.yml' }}"
