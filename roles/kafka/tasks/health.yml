---
- name: health | Wait until the broker takes clients
  when: _messina_service_ready
  block:
    # Kafka opens this port only once the controllers have let the broker in.
    - name: health | Wait for its port
      ansible.builtin.wait_for:
        host: 127.0.0.1
        port: 9092
        timeout: 180
  rescue:
    - name: health | Explain the failure
      ansible.builtin.import_role:
        name: messina.stack.messina
        tasks_from: service_failed
      vars:
        _messina_service: kafka
