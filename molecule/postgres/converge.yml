---
- name: Converge
  hosts: postgres
  become: true
  gather_facts: false
  roles:
    - messina.stack.postgres
