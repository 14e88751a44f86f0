---
# Take a broker out of its cluster, while it is still in the inventory:
#
#   ansible-playbook messina.stack.remove_broker -i INVENTORY -e leaving_host=HOST -e leaving_confirm=CLUSTER_NAME
#
# Add -e leaving_is_dead=true if it will never run again.
- name: Check the request
  hosts: kafka
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Check the inventory
      ansible.builtin.import_role:
        name: messina.stack.messina
        tasks_from: inventory

    - name: Check the host and the confirmation
      ansible.builtin.import_role:
        name: messina.stack.messina
        tasks_from: leaving
      vars:
        _messina_leaves: kafka

- name: Remove the broker
  hosts: kafka:!{{ leaving_host | default('') }}
  become: true
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Move its data, and stop it
      ansible.builtin.import_role:
        name: messina.stack.kafka
        tasks_from: remove
