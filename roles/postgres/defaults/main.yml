---
# meta/argument_specs.yml describes each variable.
postgres_clients: "{{ _messina_addresses.values() | list }}"
postgres_extra_clients: []
postgres_settings: {}
