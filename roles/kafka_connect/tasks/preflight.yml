---
- name: preflight | Require a Kafka host
  ansible.builtin.assert:
    that: messina_kafka_hosts | length > 0
    fail_msg: Kafka Connect keeps its state in Kafka. Add a host to the group kafka.
    quiet: true
