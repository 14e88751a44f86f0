---
galaxy_info:
  author: The Messina project
  description: What every Messina role shares, and Messina's own code on each host.
  license: Apache-2.0
  min_ansible_version: "2.19"
  platforms:
    - name: Debian
      versions: [bookworm, trixie]
    - name: Ubuntu
      versions: [jammy, noble]
dependencies: []
