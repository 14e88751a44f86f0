---
- name: health | Wait until the registry serves from its database
  when: _messina_service_ready
  block:
    - name: health | Wait for its port
      ansible.builtin.wait_for:
        host: 127.0.0.1
        port: 8443
        timeout: 180

    - name: health | List the subjects
      ansible.builtin.uri:
        url: https://{{ messina_address }}:8443/apis/ccompat/v7/subjects
        ca_path: "{{ _messina_tls }}/ca.pem"
        url_username: messina
        url_password: "{{ messina_registry_password }}"
        force_basic_auth: true
        use_proxy: false
        timeout: 15
      register: _schema_registry_health
      # A reply that stalls has no status. The registry sometimes does that just after a start.
      until: _schema_registry_health.status | default(0) in [200, 401]
      retries: 30
      delay: 2
      check_mode: false
  rescue:
    - name: health | Explain the failure
      ansible.builtin.import_role:
        name: messina.stack.messina
        tasks_from: service_failed
      vars:
        _messina_service: schema-registry
