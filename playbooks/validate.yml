---
# Check an inventory without contacting any host:  ansible-playbook messina.stack.validate -i INVENTORY
- name: Check the inventory
  hosts: scylla:drill:kafka:schema_registry:kafka_connect:postgres:pipeline:monitoring
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Check the names, the values, the groups and the passwords
      ansible.builtin.import_role:
        name: messina.stack.messina
        tasks_from: inventory
