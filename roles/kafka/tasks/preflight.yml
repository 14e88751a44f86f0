---
- name: preflight | Refuse an id that two brokers would share
  ansible.builtin.assert:
    that: _kafka_node_ids.values() | select('==', _kafka_node_id) | length == 1
    fail_msg: Another broker also has the id {{ _kafka_node_id }}. Give the new broker a kafka_node_id that no broker has had.
    quiet: true

- name: preflight | Read whose data the disk holds
  ansible.builtin.slurp:
    src: "{{ _kafka_log_directory }}/meta.properties"
  register: _kafka_meta
  failed_when: false

- name: preflight | Read which controllers it has known
  ansible.builtin.command:
    argv: [sed, -n, s/^controller.quorum.voters=//p, /etc/kafka/server.properties]
  register: _kafka_known_voters
  changed_when: false
  failed_when: false
  check_mode: false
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

# New controllers could outvote the old, and the cluster would then forget its topics.
- name: preflight | Refuse other controllers
  ansible.builtin.assert:
    that: _kafka_known_voters.stdout | regex_findall('(\d+)@') | sort == _kafka_voters | join(',') | regex_findall('(\d+)@') | sort
    fail_msg: >-
      This cluster's controllers are {{ _kafka_known_voters.stdout }}, and cannot become {{ _kafka_voters | join(',') }}.
      Name their hosts in kafka_controller_hosts.
    quiet: true
  when: _kafka_known_voters.stdout | default('') | length > 0

- name: preflight | See whether the other controllers have run
  ansible.builtin.stat:
    path: "{{ hostvars[item].kafka_data_directory | default(kafka_data_directory) }}/data/__cluster_metadata-0/quorum-state"
    get_checksum: false
  delegate_to: "{{ item }}"
  loop: "{{ kafka_controller_hosts | reject('==', inventory_hostname) }}"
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
