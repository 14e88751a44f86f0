---
# Backups for a cluster that something else provisions. Add the other groups to replicate too.
all:
  children:
    scylla:
      hosts:
        scylla1: { ansible_host: 192.0.2.11 }
        scylla2: { ansible_host: 192.0.2.12 }
        scylla3: { ansible_host: 192.0.2.13 }
