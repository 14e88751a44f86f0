---
# site.yml without the drill hosts, which no recovery should wait for.

- name: Check the inventory and the hosts, then install Messina on each
  hosts: scylla:kafka:schema_registry:kafka_connect:postgres:pipeline
  become: true
  gather_facts: false
  any_errors_fatal: true
  tags: [always]
  tasks:
    - name: Check the inventory
      ansible.builtin.import_role:
        name: messina.stack.messina
        tasks_from: validate

    - name: Refuse a ScyllaDB node that Messina did not install
      ansible.builtin.import_tasks: ../roles/scylla/tasks/refuse_foreign.yml
      when: inventory_hostname in messina_scylla_hosts and scylla_managed | default(true) | bool

    - name: Refuse a table that a new cluster would lack
      ansible.builtin.import_role:
        name: messina.stack.messina
        tasks_from: tables_exist
      when: _messina_cluster_is_blank

    - name: Install Messina
      ansible.builtin.import_role:
        name: messina.stack.messina

    - name: Refuse a table that the cluster lacks
      ansible.builtin.import_role:
        name: messina.stack.messina
        tasks_from: tables_exist
      when: not _messina_cluster_is_blank and _messina_runtime_ready

    - name: Try a cluster that offers only CQL, before anything else is provisioned
      ansible.builtin.import_role:
        name: messina.stack.pipeline
        tasks_from: cql_only
      when: _messina_cql_only

- name: Provision ScyllaDB
  hosts: scylla
  become: true
  gather_facts: false
  any_errors_fatal: true
  roles: [messina.stack.scylla]

- name: Provision PostgreSQL
  hosts: postgres
  become: true
  gather_facts: false
  any_errors_fatal: true
  roles: [messina.stack.postgres]

- name: Provision Kafka
  hosts: kafka
  become: true
  gather_facts: false
  any_errors_fatal: true
  roles: [messina.stack.kafka]

- name: Provision the Schema Registry
  hosts: schema_registry
  become: true
  gather_facts: false
  any_errors_fatal: true
  roles: [messina.stack.schema_registry]

- name: Provision Kafka Connect
  hosts: kafka_connect
  become: true
  gather_facts: false
  any_errors_fatal: true
  roles: [messina.stack.kafka_connect]

- name: Replicate the tables
  hosts: pipeline
  become: true
  gather_facts: false
  any_errors_fatal: true
  roles: [messina.stack.pipeline]

- name: Schedule the backups
  hosts: scylla
  become: true
  gather_facts: false
  any_errors_fatal: true
  roles: [messina.stack.backup]

- name: Configure the command line on the controller
  hosts: scylla:pipeline
  gather_facts: false
  tags: [tables]
  tasks:
    - name: Write the controller's configuration
      ansible.builtin.import_role:
        name: messina.stack.messina
        tasks_from: controller_config
