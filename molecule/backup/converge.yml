---
- name: Converge
  hosts: scylla
  become: true
  gather_facts: false
  roles:
    - messina.stack.backup
