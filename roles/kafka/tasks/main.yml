---
- name: Check that the data on disk fits the inventory
  ansible.builtin.import_tasks: preflight.yml

- name: Install Kafka
  ansible.builtin.import_tasks: install.yml

- name: Configure the broker
  ansible.builtin.import_tasks: configure.yml

- name: Format a blank data directory
  ansible.builtin.include_tasks: format.yml
  when: not (_kafka_formatted or ansible_check_mode)

- name: Run the broker
  ansible.builtin.import_tasks: run.yml

- name: Give new brokers their share, for messina.stack.add_broker
  ansible.builtin.include_tasks: rebalance.yml
  when: _kafka_rebalances | default(false) and not ansible_check_mode

- name: Create the users
  ansible.builtin.import_tasks: users.yml

- name: Declare further topics
  ansible.builtin.import_tasks: topics.yml
  tags: [topics]
