---
- name: cluster | Change what the nodes share
  when:
    - inventory_hostname == ansible_play_batch | first
    - _messina_runtime_ready
    # A check has nobody to ask while the node is still to be installed or started.
    - not (ansible_check_mode and _scylla_found.stdout is defined and 'port 9042' not in _scylla_found.stdout)
  vars:
    ansible_python_interpreter: "{{ _messina_python }}"
  block:
    - name: cluster | Create the pipeline's login
      messina.stack.scylla_login:
        scylla: "{{ _messina_scylla_admin }}"
        name: "{{ _messina_scylla_pipeline.user }}"
        password: "{{ _messina_scylla_pipeline.password }}"
      when: not _messina_is_drill and scylla_managed | bool

    # With a pipeline, its role keeps the grants, once the tables have their logs.
    - name: cluster | Let it read no table while there is no pipeline
      messina.stack.scylla_grants:
        scylla: "{{ _messina_scylla_admin }}"
        user: "{{ _messina_scylla_pipeline.user }}"
        tables: []
      when: not _messina_is_drill and scylla_managed | bool and messina_pipeline_hosts | length == 0

    - name: cluster | Apply the CQL files
      messina.stack.scylla_cql_files:
        scylla: "{{ _messina_scylla_admin }}"
        files: "{{ _messina_cql_files }}"
        hash_key: "{{ messina_hash_key | default(omit) }}"
      when: scylla_cql_files | length > 0
      tags: [tables]
