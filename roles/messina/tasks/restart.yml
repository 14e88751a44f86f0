---
- name: restart | Forget what the chosen services were started with
  vars:
    _messina_units: { scylla: scylla-server, kafka: kafka, schema_registry: schema-registry, kafka_connect: kafka-connect }
    _messina_chosen: "{{ [restart_groups | default([])] | flatten | join(',') | split(',') | map('trim') | select }}"
  block:
    - name: restart | Require the groups
      ansible.builtin.assert:
        that: _messina_chosen | length > 0 and _messina_chosen is subset(_messina_units | list)
        fail_msg: Set restart_groups to one or more of {{ _messina_units | join(', ') }}, with commas between.
        quiet: true

    - name: restart | Refuse a node that something else manages
      ansible.builtin.assert:
        that: "'scylla' not in _messina_chosen or _messina_managed_nodes is superset(messina_scylla_hosts)"
        fail_msg: Messina does not restart a cluster with scylla_managed set to false. Use the tool that manages it.
        quiet: true

    - name: restart | Check the inventory
      ansible.builtin.import_tasks: validate.yml

    - name: restart | Remove the records
      ansible.builtin.file:
        path: /var/lib/messina-started/{{ _messina_units[item] }}
        state: absent
      loop: "{{ _messina_chosen }}"
      when: inventory_hostname in _messina_groups[item]
