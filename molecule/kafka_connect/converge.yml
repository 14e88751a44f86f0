---
- name: Converge
  hosts: kafka_connect
  become: true
  gather_facts: false
  roles:
    - messina.stack.kafka_connect
