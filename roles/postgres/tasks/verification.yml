---
# As the database's owner: the superuser would run any trigger that the owner had put there.
- name: verification | Give the weekly job a login with which to record its result
  ansible.builtin.copy:
    content: "{{ {'version': 1} | combine({'postgres': _postgres_recorder} if _messina_has_replica else {}) | to_nice_yaml(indent=2) }}"
    dest: "{{ _messina_postgres_backup_status | dirname }}/messina.yml"
    owner: postgres
    mode: "0600"
  vars:
    _postgres_recorder:
      dsn: postgresql://{{ _messina_database.pipeline_user | urlencode }}@/{{ _messina_database.database | urlencode }}?host=/run/postgresql
      password: "{{ messina_postgres_pipeline_password }}"
  diff: false
  no_log: true
