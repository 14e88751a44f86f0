---
- name: start | Run the node and wait for CQL on {{ _scylla_turn }}
  messina.stack.scylla_node:
    scylla: "{{ _messina_scylla_admin | combine({'hosts': [messina_address]}) }}"
    files: "{{ _scylla_read_at_start }}"
    timeout: "{{ scylla_start_timeout }}"
    gate_timeout: "{{ messina_health_timeout if messina_health_gates | bool else omit }}"
    package: "{{ 'scylla=' ~ _scylla_package_version if _scylla_upgrades | default(false) else omit }}"
    api_url: "{{ _messina_node.api_url | default(omit) }}"
  when: inventory_hostname == _scylla_turn and _messina_runtime_ready and _scylla_has_packages
  vars:
    ansible_python_interpreter: "{{ _messina_python }}"
