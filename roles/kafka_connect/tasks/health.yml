---
- name: health | Wait until the worker has joined its group
  when: _messina_service_ready
  block:
    - name: health | Wait for its port
      ansible.builtin.wait_for:
        host: 127.0.0.1
        port: 8083
        timeout: 180

    - name: health | Ask for its health
      ansible.builtin.uri:
        url: https://{{ messina_address }}:8083/health
        ca_path: "{{ _messina_tls }}/ca.pem"
        url_username: messina
        url_password: "{{ messina_connect_password }}"
        force_basic_auth: true
        use_proxy: false
        timeout: 15
      register: _kafka_connect_health
      until: _kafka_connect_health.status | default(0) in [200, 401]
      retries: 30
      delay: 2
      check_mode: false
  rescue:
    - name: health | Explain the failure
      ansible.builtin.import_role:
        name: messina.stack.messina
        tasks_from: service_failed
      vars:
        _messina_service: kafka-connect
