---
# meta/argument_specs.yml describes each variable.
scylla_managed: true
scylla_cql_files: []

scylla_version: "2026.1"
scylla_repository_url: https://downloads.scylladb.com/downloads/scylla/deb/debian-ubuntu/scylladb-{{ _scylla_line }}
scylla_repository_key_url: https://keyserver.ubuntu.com/pks/lookup?op=get&options=mr&search=0x{{ _scylla_key_id }}

scylla_datacenter: dc1
scylla_rack: rack1
scylla_seed_hosts: "{{ _messina_own_nodes[:3] }}"
scylla_settings: {}

scylla_developer_mode: "{{ messina_profile == 'development' }}"
scylla_memory: ""
scylla_cpus: ""
scylla_swap: true
scylla_disks_to_format: []
scylla_start_timeout: 14400
scylla_repair_schedule: Sat 06:00
