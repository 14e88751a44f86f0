---
# Put the new hosts last in the group kafka, then:  ansible-playbook messina.stack.add_broker -i INVENTORY
- name: Start the new brokers, and give them their share of the partitions
  ansible.builtin.import_playbook: _production.yml
  vars:
    _kafka_rebalances: true

- name: Watch them too
  ansible.builtin.import_playbook: _monitoring.yml
