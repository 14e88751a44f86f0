---
- name: cql_only | Ask from one pipeline host
  when: inventory_hostname in (ansible_play_batch | select('in', messina_pipeline_hosts))[:1]
  block:
    - name: cql_only | Require the login, the tables and their CDC
      ansible.builtin.import_tasks: requirements.yml
      when: _messina_runtime_ready

    - name: cql_only | Say that there will be no backups
      ansible.builtin.debug:
        msg: Messina does not back up this ScyllaDB, since snapshots need the nodes. Make sure that whoever runs the cluster backs it up.
