---
# Detached, so that losing the controller does not leave the brokers throttled.
- name: rebalance | Share the partitions among the brokers that stay # noqa: run-once[task]
  messina.stack.kafka_rebalance:
    kafka: "{{ _kafka_as_broker }}"
    java: "{{ _kafka_tool }}"
    brokers: "{{ messina_kafka_hosts | reject('==', _kafka_leaver | default('')) | map('extract', _kafka_node_ids) }}"
    replicas: "{{ omit if _kafka_leaver is defined else _messina_kafka_replicas }}"
    min_insync: "{{ omit if _kafka_leaver is defined else kafka_settings['min.insync.replicas'] | default(_messina_kafka_min_insync) }}"
    exempt: "{{ messina_topics | selectattr('replication_factor', 'defined') | map(attribute='name') }}"
    throttle: "{{ kafka_move_throttle }}"
    forget: "{{ _kafka_forgotten | default(omit) }}"
  async: "{{ 0 if ansible_check_mode else 604800 }}"
  poll: 5
  run_once: true
  vars:
    ansible_python_interpreter: "{{ _messina_python }}"
