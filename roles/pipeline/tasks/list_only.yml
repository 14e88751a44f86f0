---
# For playbooks/_tables.yml, whose hosts are the pipeline's, and then the nodes.
- name: list_only | Apply the CQL files, from one node
  messina.stack.scylla_cql_files:
    scylla: "{{ _messina_scylla_admin }}"
    files: "{{ _messina_cql_files }}"
    hash_key: "{{ messina_hash_key | default(omit) }}"
  when:
    - inventory_hostname in (ansible_play_batch | select('in', messina_scylla_hosts))[:1]
    - scylla_cql_files | default([]) | length > 0 and _messina_runtime_ready
  vars:
    ansible_python_interpreter: "{{ _messina_python }}"

- name: list_only | Apply the table list, from one host
  ansible.builtin.import_tasks: tables.yml
  when: _messina_is_pipeline

- name: list_only | Hand the list to the running services
  ansible.builtin.replace:
    path: "{{ _messina_config_file }}"
    regexp: '^tables:.*\n(?:[- ].*\n)*'
    replace: "{{ {'tables': _messina_tables} | to_nice_yaml(indent=2) | replace(_pipeline_backslash, _pipeline_backslash * 2) }}"
    validate: "{{ _messina_python }} {{ _messina_check_config }}"
  vars:
    _pipeline_backslash: \
  when: _messina_jobs | length > 0 and _messina_is_current and _messina_knows_tables

- name: list_only | Converge a host that needs more
  ansible.builtin.include_tasks: catch_up.yml
  when: _messina_jobs | length > 0 and not _messina_is_current

- name: list_only | Write the controller's configuration
  ansible.builtin.import_role:
    name: messina.stack.messina
    tasks_from: controller_config

- name: list_only | Report, from one host # noqa: run-once[task]
  when: _messina_is_pipeline and _messina_runtime_ready and not ansible_check_mode
  run_once: true
  block:
    - name: list_only | Check that the services work
      ansible.builtin.import_tasks: health.yml

    - name: list_only | Show the result
      ansible.builtin.debug:
        msg: "{{ _pipeline_matched.result }}"
