---
galaxy_info:
  author: The Messina project
  description: The PostgreSQL server, with Messina's databases and logins.
  license: Apache-2.0
  min_ansible_version: "2.19"
  platforms:
    - name: Debian
      versions: [bookworm, trixie]
    - name: Ubuntu
      versions: [noble]
dependencies:
  - role: messina.stack.messina
