---
- name: preflight | Read whose data the disk holds
  ansible.builtin.slurp:
    src: "{{ _kafka_log_directory }}/meta.properties"
  register: _kafka_meta
  failed_when: false

- name: preflight | Read the password that the broker has
  ansible.builtin.slurp:
    src: /etc/kafka/secrets/broker_password
  register: _kafka_deployed_password
  failed_when: false
  no_log: true
  when: _kafka_formatted

- name: preflight | Refuse the data of another cluster or node
  ansible.builtin.assert:
    that:
      - ('cluster.id=' ~ _kafka_cluster_id) in _kafka_stored
      - ('node.id=' ~ _kafka_node_id) in _kafka_stored
    fail_msg: >-
      {{ _kafka_log_directory }} belongs to {{ _kafka_stored | select('match', '(cluster|node).id=') | join(' ') }},
      but the inventory gives cluster.id={{ _kafka_cluster_id }} node.id={{ _kafka_node_id }}.
      Restore messina_cluster_name and the order of the Kafka hosts, or set kafka_node_id.
    quiet: true
  when: _kafka_formatted

- name: preflight | Refuse a password that would lock the brokers out
  ansible.builtin.assert:
    that: _kafka_deployed_password.content | b64decode == _kafka_secrets.broker_password
    fail_msg: >-
      messina_kafka_broker_password is not the one this cluster was created with.
      Restore it from /etc/kafka/secrets/broker_password on this host.
    quiet: true
  when: _kafka_deployed_password.content is defined

- name: preflight | See whether the other controllers have run
  ansible.builtin.stat:
    path: "{{ hostvars[item].kafka_data_directory | default(kafka_data_directory) }}/data/__cluster_metadata-0/quorum-state"
    get_checksum: false
  delegate_to: "{{ item }}"
  loop: "{{ _kafka_controllers | reject('==', inventory_hostname) }}"
  register: _kafka_peers
  when: _kafka_is_controller and not _kafka_formatted and not kafka_format_blank_controller | bool

# Blank controllers can outvote the others, and the cluster then forgets its topics.
- name: preflight | Refuse to add a blank controller to a cluster that has run
  ansible.builtin.assert:
    that: _kafka_peers.results | selectattr('stat', 'defined') | selectattr('stat.exists') | length == 0
    fail_msg: >-
      This controller's disk is blank, but the cluster has run before.
      If most controllers still have their data, run once with -e kafka_format_blank_controller=true.
    quiet: true
  when: _kafka_peers is not skipped
