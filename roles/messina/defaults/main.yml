---
# What every role shares. meta/argument_specs.yml describes each variable.
messina_cluster_name: messina
messina_profile: production
messina_tables: []
messina_readers: []
messina_confidence_window: 5s
messina_local_datacenter: ""
messina_capture_settings: {}
messina_backfill_settings: {}
messina_bookkeeping_settings: {}
messina_limits_settings: {}
messina_topic_defaults: {}
messina_topics: []
messina_connectors: []
messina_consumers: []
messina_kafka_client: {}
messina_kafka_prefix: ""
messina_outside_scylla: {}
messina_outside_kafka: {}
messina_outside_registry: {}
messina_outside_postgres: {}
messina_certificate_days: 730
messina_certificate_names: []
messina_exporter_port: 9742
messina_monitoring_files: ""
messina_unwatched_hosts: []
messina_health_gates: true
messina_health_timeout: 900
messina_other_variables: []
messina_controller_config: ""
messina_system_python: /usr/bin/python3
messina_scylla_admin_user: "{{ '' if 'hosts' in messina_outside_scylla else 'admin' }}"
messina_address: "{{ ansible_host | default(inventory_hostname) }}"

messina_scylla_hosts: "{{ groups['scylla'] | default([]) }}"
messina_drill_hosts: "{{ groups['drill'] | default([]) }}"
messina_kafka_hosts: "{{ groups['kafka'] | default([]) }}"
messina_schema_registry_hosts: "{{ groups['schema_registry'] | default([]) }}"
messina_kafka_connect_hosts: "{{ groups['kafka_connect'] | default([]) }}"
messina_postgres_hosts: "{{ groups['postgres'] | default([]) }}"
messina_pipeline_hosts: "{{ groups['pipeline'] | default([]) }}"
messina_monitoring_hosts: "{{ groups['monitoring'] | default([]) }}"
