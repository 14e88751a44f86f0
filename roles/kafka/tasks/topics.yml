---
- name: topics | Keep the topics that the inventory declares # noqa: run-once[task]
  messina.stack.kafka_topic:
    kafka: "{{ _messina_kafka_admin }}"
    defaults: "{{ _messina_topic_defaults }}"
    topics: "{{ messina_topics }}"
  when: messina_topics | length > 0 and _messina_runtime_ready and _messina_service_ready | default(true)
  run_once: true
  vars:
    ansible_python_interpreter: "{{ _messina_python }}"
