---
- name: Converge
  hosts: kafka
  become: true
  gather_facts: false
  roles:
    - messina.stack.kafka
