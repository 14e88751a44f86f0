# The ScyllaDB stand-in. As in the vendor's file, some of these differ from the built-in defaults.
num_tokens: 256
listen_address: localhost
rpc_address: localhost
api_address: 127.0.0.1
endpoint_snitch: SimpleSnitch
tablets_mode_for_new_keyspaces: enabled
seed_provider:
  - class_name: org.apache.cassandra.locator.SimpleSeedProvider
    parameters:
      - seeds: 127.0.0.1
