---
- name: remove | Take a broker out, from one of the others # noqa: run-once[task]
  run_once: true
  vars:
    _kafka_leaver: "{{ leaving_host }}"
    _kafka_renumbered: >-
      {{ messina_kafka_hosts[messina_kafka_hosts.index(leaving_host) + 1:] | map('extract', hostvars)
         | rejectattr('kafka_node_id', 'defined') | map(attribute='inventory_hostname') }}
  block:
    - name: remove | Refuse a controller
      ansible.builtin.assert:
        that: leaving_host not in kafka_controller_hosts
        fail_msg: >-
          {{ leaving_host }} is a Kafka controller, and the set of controllers cannot change. To move it, give a new machine its name in the
          inventory, and run messina.stack.site with -e kafka_format_blank_controller=true.
        quiet: true

    - name: remove | Refuse to renumber the others
      ansible.builtin.assert:
        that: _kafka_renumbered | length == 0
        fail_msg: >-
          The brokers listed after this broker take their ids from their places in the inventory. First set kafka_node_id:
          {{ _kafka_renumbered | zip(_kafka_renumbered | map('extract', _kafka_node_ids)) | map('join', ' to ') | join(', ') }}.
        quiet: true

    - name: remove | Move its partitions
      ansible.builtin.import_tasks: rebalance.yml

    - name: remove | Stop it for good, and keep its disk
      ansible.builtin.systemd_service:
        name: kafka
        state: stopped
        enabled: false
      delegate_to: "{{ leaving_host }}"
      when: not leaving_is_dead | default(false) | bool

    - name: remove | Move any that it was given meanwhile, and unregister it
      ansible.builtin.import_tasks: rebalance.yml
      vars:
        _kafka_forgotten: "{{ _kafka_node_ids[leaving_host] }}"
      when: not ansible_check_mode

    - name: remove | Say what is left to do
      ansible.builtin.debug:
        msg: Take {{ leaving_host }} out of the group kafka, and run messina.stack.site.
