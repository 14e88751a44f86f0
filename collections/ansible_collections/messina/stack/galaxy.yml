---
namespace: messina
name: stack
version: 0.2.0
readme: README.md
authors:
  - The Messina maintainers
description: Provision ScyllaDB, replicate it to PostgreSQL, prove the copy right, back up and recover.
license:
  - Apache-2.0
tags: [database, infrastructure]
dependencies:
  community.crypto: ">=3.0.0"
  community.general: ">=11.0.0"
  community.postgresql: ">=4.0.0"
