---
galaxy_info:
  author: The Messina project
  description: ScyllaDB nodes, their logins and their CQL files.
  license: Apache-2.0
  min_ansible_version: "2.19"
  platforms:
    - name: Debian
      versions: [bookworm]
    - name: Ubuntu
      versions: [jammy, noble]
dependencies:
  - role: messina.stack.messina
