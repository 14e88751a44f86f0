---
- name: run | Write the units
  ansible.builtin.template:
    src: unit.service.j2
    dest: /etc/systemd/system/{{ item }}.service
    mode: "0644"
  loop: "{{ _monitoring_units | list }}"

- name: run | Keep each service running
  ansible.builtin.include_role:
    name: messina.stack.messina
    tasks_from: service
  vars:
    _messina_service: "{{ _monitoring_unit }}"
    _messina_service_files: "{{ _monitoring_all_units[_monitoring_unit].files | default([]) }}"
  loop: "{{ _monitoring_units | list }}"
  loop_control:
    loop_var: _monitoring_unit

- name: run | Wait until they answer
  ansible.builtin.uri:
    url: https://{{ messina_address }}:{{ item }}
    ca_path: "{{ _messina_tls }}/ca.pem"
    url_username: messina
    url_password: "{{ messina_monitoring_password }}"
    force_basic_auth: true
    use_proxy: false
    timeout: 15
  loop: "{{ [messina_exporter_port ~ '/host'] + ([monitoring_prometheus_port ~ '/-/ready'] if _monitoring_is_server else []) }}"
  register: _monitoring_health
  until: _monitoring_health.status | default(0) == 200
  retries: 60
  delay: 1
  when: not ansible_check_mode
