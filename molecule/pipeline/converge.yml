---
- name: Converge
  hosts: pipeline
  become: true
  gather_facts: false
  roles:
    - messina.stack.pipeline
