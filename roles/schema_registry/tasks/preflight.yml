---
- name: preflight | Require a PostgreSQL host
  ansible.builtin.assert:
    that: messina_postgres_hosts | length > 0
    fail_msg: The registry keeps its schemas in PostgreSQL. Add a host to the group postgres.
    quiet: true
