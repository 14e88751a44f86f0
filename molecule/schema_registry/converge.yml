---
- name: Converge
  hosts: schema_registry
  become: true
  gather_facts: false
  roles:
    - messina.stack.schema_registry
