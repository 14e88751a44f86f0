---
argument_specs:
  main:
    short_description: Install the controller's version of Messina on a host
    description:
      - Every other role depends on this one, and reads the variables below.
      - The playbooks need the usual names of the groups. C(messina_scylla_hosts) and its like are for playbooks of your own.
      - The passwords have no defaults. C(messina secrets init) generates them.
    options:
      messina_cluster_name:
        description: ScyllaDB's C(cluster_name), which destructive commands ask you to type. Kafka's cluster id is derived from it.
        type: str
        default: messina
      messina_profile:
        description: Picks the defaults. V(development) has small heaps, short delays, an hour's retention in Kafka, and no sync of each write.
        type: str
        choices: [production, development]
        default: production
      messina_tables:
        description: The tables to replicate.
        type: list
        elements: dict
        default: []
        options:
          name:
            description: C(keyspace.table) as CQL spells it; quote a mixed-case part. Or patterns, as C(shop.*,!shop.tmp_*).
            type: str
            required: true
          capture:
            description: Whether to follow the table's CDC log, have the vendor's connector do so, or compare on a schedule.
            type: str
            choices: [log, connector, compare]
            default: log
          compare_interval:
            description: From the start of one load of a compared table to the next. By default, V(1h).
            type: raw
          window_column:
            description: A C(date) or C(timestamp) column, by whose days in UTC a compared table is loaded.
            type: str
          first_load_date:
            description: The first day of C(window_column) to load, as V(2026-03-01). Give both or neither.
            type: raw
          lookback_days:
            description: For how many days after its end a day is compared again.
            type: int
            default: 3
          min_row_ratio:
            description: A load stops if the source is empty, or has less than this share of the replica's rows. V(0) turns that off.
            type: float
            default: 0.5
          max_row_ratio:
            description: A load stops if the source has grown more than this many times since the last.
            type: float
            default: 5
          sequence_column:
            description: A column that counts up within a partition. A restore reports the numbers that it lacks.
            type: str
          images:
            description: Whether events carry the whole row before and after the write.
            type: bool
            default: false
          slices:
            description: How many capture processes can share the table.
            type: int
            default: 1
          writers:
            description: How many connections of each pipeline host can promote the table at once, up to 16.
            type: int
            default: 2
          columns:
            description: The only columns to replicate, besides the primary key.
            type: list
            elements: str
          exclude_columns:
            description: Columns to keep out of Kafka and PostgreSQL.
            type: list
            elements: str
          log_ttl:
            description: How long the CDC log keeps a write, as V(3d). V(0) is for ever. By default, the table's option is left alone.
            type: raw
          required_columns:
            description: The table is blocked while the source lacks one of these.
            type: list
            elements: str
          history:
            description: Whether to keep a history. Switching it off deletes nothing.
            type: bool
            default: true
          history_retention:
            description: How long to keep a version after it has ended, as V(400d). By default, for ever.
            type: raw
          replica_table:
            description: The replica's C(schema.table) in PostgreSQL. By default, C(KEYSPACE.TABLE).
            type: str
          history_table:
            description: The history's C(schema.table). By default, C(KEYSPACE_history.TABLE).
            type: str
          stage_table:
            description: The stage's C(schema.table). By default, C(KEYSPACE_stage.TABLE).
            type: str
          indexes:
            description: Indexes to keep in PostgreSQL.
            type: list
            elements: dict
            options:
              layer:
                description: The table to index.
                type: str
                choices: [replica, history, stage]
                default: replica
              columns:
                description: Its columns, in order.
                type: list
                elements: str
                required: true
      messina_confidence_window:
        description: How long capture waits for a write to land, and so the usual latency. The audit finds a later one, in minutes.
        type: str
        default: 5s
      messina_local_datacenter:
        description: The ScyllaDB datacenter that requests go to, and that capture reads when the others are cut off. Empty is that of the first node to answer.
        type: str
        default: ""
      messina_capture_settings:
        description: More keys for the configuration's C(capture) section.
        type: dict
        default: {}
      messina_backfill_settings:
        description: Keys for the configuration's C(backfill) section.
        type: dict
        default: {}
      messina_bookkeeping_settings:
        description: Keys for the configuration's C(bookkeeping) section.
        type: dict
        default: {}
      messina_limits_settings:
        description: Keys for the configuration's C(limits) section.
        type: dict
        default: {}
      messina_topic_defaults:
        description: What the tables' topics and C(messina_topics) get, in place of the profile's values.
        type: dict
        default: {}
        options: &topic
          partitions: { description: How many partitions., type: int }
          replication_factor: { description: How many brokers keep each partition., type: int }
          config: { description: Kafka's settings for a topic., type: dict }
      messina_topics:
        description: Further topics, as M(messina.stack.kafka_topic) takes them.
        type: list
        elements: dict
        default: []
        options:
          <<: *topic
          name: { description: The topic's name., type: str, required: true }
      messina_connectors:
        description: Further connectors, as M(messina.stack.kafka_connector) takes them.
        type: list
        elements: dict
        default: []
        options:
          name: { description: The connector's name., type: str, required: true }
          config: { description: Its whole configuration., type: dict }
          state: { description: Whether it exists., type: str, choices: [present, absent] }
      messina_consumers:
        description: Who may read events from Kafka, and schemas from the registry. One that leaves the list is shut out.
        type: list
        elements: dict
        default: []
        options:
          name: { description: "Its login, and what its groups are called.", type: str, required: true }
          password: { description: "Its password, from the Vault.", type: str, required: true, no_log: true }
          tables: { description: "Patterns of tables, such as V(shop.*) and V(!shop.cards).", type: list, elements: str, required: true }
      messina_kafka_client:
        description: Settings of librdkafka for the pipeline, merged over the role's. Hosts' users can read them.
        type: dict
        default: {}
      messina_kafka_prefix:
        description: Goes before the name of each of the pipeline's topics, groups and transactional ids.
        type: str
        default: ""
      messina_outside_scylla:
        description: How to reach a ScyllaDB that Messina does not manage.
        type: dict
        default: {}
        options:
          hosts: { description: Names or addresses to use in place of the group C(scylla). Messina then has only CQL., type: list, elements: str }
          port: { description: The CQL port., type: int }
          addresses: { description: "Where each node is reached, as C(HOST) or C(HOST:PORT), by its advertised address or its host id.", type: dict }
          ca: &ca { description: Certificates as PEM to trust in place of the system's., type: str }
          tls: { description: Needed without C(ca). False sends the passwords as plain text., type: bool }
          client_certificate: { description: A certificate as PEM to present. Its key is C(messina_scylla_client_key)., type: str }
          check_hostname: { description: False accepts a certificate that has neither the node's address nor a name in C(hosts)., type: bool }
          server_name: { description: The name that every node's certificate must have in place of those., type: str }
          local_datacenter: { description: The datacenter that requests go to., type: str }
          pipeline_user: { description: The role that reads the tables., type: str }
      messina_outside_kafka:
        description: A Kafka to use in place of the group C(kafka).
        type: dict
        default: {}
        options:
          servers: { description: Its C(bootstrap.servers)., type: str }
          ca: *ca
          pipeline_user: { description: The login of Messina's services., type: str }
          connect_user: { description: The login of the Connect workers., type: str }
      messina_outside_registry:
        description: A registry to use in place of the group C(schema_registry).
        type: dict
        default: {}
        options:
          url: { description: The URL of its Confluent API., type: str }
          ca: *ca
          tls: { description: False lets the password go to a URL that begins with C(http://)., type: bool }
          user: { description: The login. An empty one is none., type: str }
      messina_readers:
        description: Those who query PostgreSQL. Each can read its own tables, and nothing else.
        type: list
        elements: dict
        default: []
        options:
          name: { description: The PostgreSQL role., type: str, required: true }
          tables: { description: "Patterns of replicated tables, such as C(shop.*) and C(!shop.cards).", type: list, elements: str, required: true }
          password: { description: "With one, Messina makes the role. Without, the role must exist, and gets only grants.", type: str, no_log: true }
          clients: { description: "The addresses, networks and host names that it connects from.", type: list, elements: str }
          schema: { description: A schema in which it may create tables and views., type: str }
          connections: { description: "How many sessions it may have at once. By default, 20.", type: int }
      messina_outside_postgres:
        description: A PostgreSQL to use in place of the group C(postgres).
        type: dict
        default: {}
        options:
          host: { description: Its name or address., type: str }
          port: { description: Its port., type: int }
          ca: *ca
          sslmode: { description: How strictly libpq checks the server., type: str, choices: [verify-full, verify-ca, require, disable] }
          database: { description: The database that the replica goes in., type: str }
          pipeline_user: { description: The login that owns C(database)., type: str }
          sink_user: { description: The login of Connect's sinks., type: str }
          registry_database: { description: The database of the group C(schema_registry)., type: str }
          registry_user: { description: The login that owns C(registry_database)., type: str }
      messina_ca_certificate:
        description: The authorities that the hosts trust, as PEM. The first signs, with C(messina_ca_key).
        type: str
      messina_host_certificate:
        description: A chain as PEM for this host's services, with C(messina_host_key). Then nothing is signed.
        type: str
      messina_certificate_days:
        description: How long a certificate lasts. A run renews one that has a third of that left.
        type: int
        default: 730
      messina_certificate_names:
        description: Names and addresses for the certificates, besides C(messina_address).
        type: list
        elements: str
        default: []
      messina_exporter_port:
        description: Where each host serves its metrics. It is the same for all.
        type: int
        default: 9742
      messina_monitoring_files:
        description: A directory on the controller, for the scrape jobs, rules and dashboard for your own Prometheus.
        type: str
        default: ""
      messina_unwatched_hosts:
        description: Hosts that get no exporter, such as nodes without systemd.
        type: list
        elements: str
        default: []
      messina_health_gates:
        description: Whether a live host restarts only while all the others of its service are healthy.
        type: bool
        default: true
      messina_health_timeout:
        description: How many seconds to wait for a service's hosts to be healthy, before and after each restart.
        type: int
        default: 900
      messina_other_variables:
        description: Variables that have a role's prefix but are not Messina's. V(*) is a wildcard.
        type: list
        elements: str
        default: []
      messina_controller_config:
        description: Where to write a configuration file for running C(messina) on the controller. It holds passwords.
        type: str
        default: ""
      messina_address:
        description: The address at which other hosts reach this one. By default, C(ansible_host).
        type: str
      messina_backup_repository:
        description: Where backups go, as C(s3://BUCKET/PREFIX) or a directory that every node mounts.
        type: str
      messina_backup_endpoint:
        description: The URL of an S3-compatible store.
        type: str
      messina_backup_region:
        description: The bucket's region.
        type: str
      messina_backup_keyspaces:
        description: The keyspaces and tables to back up, as glob patterns such as C(shop) and C(!shop.tmp_*). By default, all.
        type: list
        elements: str
      messina_backup_datacenters:
        description: The datacenters whose nodes are backed up, as glob patterns. By default, all.
        type: list
        elements: str
      messina_backup_allow_unencrypted:
        description: Go on without C(messina_backup_encryption_key) in a repository that was begun without one. A new one is still encrypted.
        type: bool
      messina_system_python:
        description: The Python, 3.10 or later, from which Messina's environment on a host is made.
        type: str
        default: /usr/bin/python3
      messina_scylla_admin_user:
        description: >-
          The superuser that Messina logs in as, by default V(admin). With C(messina_outside_scylla.hosts) there is none
          by default, and the pipeline's login does everything.
        type: str
      messina_backup_settings:
        description: More keys for the configuration's C(backup) section, such as C(local_retention).
        type: dict
      messina_node_settings:
        description: Keys for the configuration's C(node) section, such as C(data_directory).
        type: dict
      messina_scylla_hosts:
        description: The ScyllaDB nodes. By default, the group C(scylla).
        type: list
        elements: str
      messina_kafka_hosts:
        description: The brokers. By default, the group C(kafka).
        type: list
        elements: str
      messina_schema_registry_hosts:
        description: The registry's hosts. By default, the group C(schema_registry).
        type: list
        elements: str
      messina_kafka_connect_hosts:
        description: The Connect workers. By default, the group C(kafka_connect).
        type: list
        elements: str
      messina_postgres_hosts:
        description: The PostgreSQL host. By default, the group C(postgres).
        type: list
        elements: str
      messina_drill_hosts:
        description: The nodes of a second cluster, which drills restore into. By default, the group C(drill).
        type: list
        elements: str
      messina_pipeline_hosts:
        description: The hosts that capture and promote. By default, the group C(pipeline).
        type: list
        elements: str
      messina_monitoring_hosts:
        description: The hosts of Prometheus and Alertmanager. By default, the group C(monitoring).
        type: list
        elements: str
  inventory:
    short_description: Check the inventory, without contacting a host
  leaving:
    short_description: Check the request of messina.stack.remove_node or remove_broker
    options:
      leaving_host:
        description: The inventory's name for the host to remove.
        type: str
      leaving_confirm:
        description: The cluster's name, as consent.
        type: str
      leaving_is_dead:
        description: Whether the host will never run again. It is then not contacted.
        type: bool
  restart:
    short_description: Have the next run restart some services, for messina.stack.restart
    options:
      restart_groups:
        description: The services to restart, any of V(scylla), V(kafka), V(schema_registry) and V(kafka_connect).
        type: list
        elements: str
  uninstall:
    short_description: Take Messina off a host, for messina.stack.uninstall
    options:
      uninstall_hosts:
        description: The inventory's names for the hosts, between commas, or V(all).
        type: list
        elements: str
      uninstall_confirm:
        description: The cluster's name, as consent.
        type: str
  validate:
    short_description: Check the inventory and the host's system, before any change
