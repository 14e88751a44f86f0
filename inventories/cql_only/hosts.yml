---
# A replica and a history of a cluster that offers only CQL, as a hosted one does.
all:
  children:
    kafka:
      hosts:
        stream1: { ansible_host: 192.0.2.21 }
        stream2: { ansible_host: 192.0.2.22 }
        stream3: { ansible_host: 192.0.2.23 }
    schema_registry:
      hosts: { stream1: {}, stream2: {} }
    kafka_connect:
      hosts: { stream1: {}, stream2: {} }
    postgres:
      hosts:
        warehouse1: { ansible_host: 192.0.2.41 }
    pipeline:
      hosts: { warehouse1: {} }
    monitoring:
      hosts: { warehouse1: {} }
    # Ansible warns of each group that a playbook names and the inventory lacks.
    scylla:
    drill:
