---
# Another name keeps the drill's nodes from ever joining production.
_scylla_cluster_name: "{{ messina_cluster_name }}{{ '-drill' if _messina_is_drill else '' }}"

# A node cannot change these once it has data.
_scylla_identity:
  version: 1
  cluster_name: "{{ _scylla_cluster_name }}"
  datacenter: "{{ scylla_datacenter }}"
  rack: "{{ scylla_rack }}"

_scylla_drop_in: /etc/systemd/system/scylla-server.service.d/messina.conf
_scylla_exporter_drop_in: /etc/systemd/system/scylla-node-exporter.service.d/messina.conf
# A change to any of these restarts the node.
_scylla_read_at_start: >-
  {{ ['/etc/scylla/scylla.yaml', '/etc/scylla/cassandra-rackdc.properties', '/etc/scylla.d/dev-mode.conf',
      _scylla_drop_in, _scylla_tls.certificate, _scylla_tls.truststore] + ([_scylla_limits_file] if _scylla_limits else []) }}
# The nodes of this run by state, with the seeds first.
_scylla_nodes: >-
  {%- set nodes = {'stopped': [], 'new': [], 'live': []} -%}
  {%- for host in (scylla_seed_hosts + _messina_own_nodes) | unique | select('in', ansible_play_batch) -%}
  {%- set found = hostvars[host]._scylla_found.stdout | default('') -%}
  {%- set _ = nodes['live' if 'port 9042' in found else 'stopped' if 'holds data' in found else 'new'].append(host) -%}
  {%- endfor -%}
  {{ nodes }}
# No node may join or restart while another is down.
_scylla_start_order: "{{ _scylla_nodes.stopped + _scylla_nodes.new + _scylla_nodes.live }}"
_scylla_cluster_is_new: "{{ _messina_own_nodes is subset(_scylla_nodes.new) }}"
_scylla_can_begin_a_cluster: "{{ _scylla_cluster_is_new or (scylla_seed_hosts | length == 1 and scylla_seed_hosts is subset(ansible_play_batch)) }}"
_scylla_has_peers_to_join: >-
  {{ (_scylla_nodes.stopped + _scylla_nodes.live) | length > 0
     or _scylla_other_peers.results | map(attribute='stdout', default='') | join is search('LISTEN') }}

# The shipped scylla.yaml differs from the built-in defaults, so what it sets is restated here.
_scylla_shipped_settings:
  batch_size_fail_threshold_in_kb: 1024
  batch_size_warn_threshold_in_kb: 128
  cas_contention_timeout_in_ms: 1000
  commitlog_segment_size_in_mb: 32
  commitlog_sync_period_in_ms: 10000
  commitlog_total_space_in_mb: -1
  murmur3_partitioner_ignore_msb_bits: 12
  native_shard_aware_transport_port: 19042
  native_transport_port: 9042
  num_tokens: 256
  partitioner: org.apache.cassandra.dht.Murmur3Partitioner
  read_request_timeout_in_ms: 5000
  schema_commitlog_segment_size_in_mb: 128
  strict_is_not_null_in_views: true
  write_request_timeout_in_ms: 2000

# recovery/node.yml sets _scylla_replaces to a host id. Such a node must ask the others.
_scylla_replacing: "{{ {'replace_node_first_boot': _scylla_replaces} if _scylla_replaces is defined else {} }}"
_scylla_seeds: >-
  {{ _messina_own_nodes | reject('==', inventory_hostname) if _scylla_replacing
     else scylla_seed_hosts[:1] if _scylla_founds_the_cluster | default(false) else scylla_seed_hosts }}

_scylla_tls:
  certificate: "{{ _messina_tls }}/scylla.pem"
  keyfile: "{{ _messina_tls }}/scylla.pem"
  truststore: "{{ _messina_tls }}/ca.pem"

_scylla_own_settings:
  cluster_name: "{{ _scylla_cluster_name }}"
  listen_address: "{{ messina_address }}"
  rpc_address: "{{ messina_address }}"
  seed_provider:
    - class_name: org.apache.cassandra.locator.SimpleSeedProvider
      parameters:
        - seeds: "{{ _scylla_seeds | map('extract', _messina_addresses) | join(',') }}"
  # The usual periodic acknowledges a write up to ten seconds before it is on disk.
  commitlog_sync: "{{ 'batch' if _messina_production else 'periodic' }}"
  endpoint_snitch: GossipingPropertyFileSnitch
  # With no port of its own for TLS, the usual ones take nothing else.
  client_encryption_options: "{{ _scylla_tls | combine({'enabled': true}) }}"
  server_encryption_options: "{{ _scylla_tls | combine({'internode_encryption': 'all', 'require_client_auth': true}) }}"
  # These have no login, and would otherwise listen on the node's address.
  prometheus_address: 127.0.0.1
  api_address: 127.0.0.1
  api_port: 10000
  authenticator: PasswordAuthenticator
  authorizer: CassandraAuthorizer
  # A new cluster creates this superuser in place of cassandra/cassandra.
  auth_superuser_name: "{{ _messina_scylla_admin.user }}"

_scylla_all_settings: "{{ _scylla_shipped_settings | combine(_scylla_release_settings, _scylla_own_settings, scylla_settings, _scylla_replacing) }}"

_scylla_longest_seconds: 604800
