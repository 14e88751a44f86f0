---
# site.yml with `--tags tables` and no other tag. It is one play of few tasks, to be quick and brief.
- name: Apply the table list
  hosts: pipeline:scylla
  order: inventory
  become: true
  gather_facts: false
  any_errors_fatal: true
  tags: [tables]
  vars:
    # Installing it, on a host that is not current, overrides this.
    _messina_runtime_ready: true
    _messina_jobs: >-
      {{ ['messina-'] | product((_pipeline_services if _messina_is_pipeline else [])
           + (['agent'] if _messina_is_node and _messina_has_backup else [])) | map('join') }}
  tasks:
    - name: Check the inventory # noqa: run-once[task]
      ansible.builtin.import_role:
        name: messina.stack.messina
        tasks_from: inventory
        rolespec_validate: false
      run_once: true

    - name: Look at the hosts
      ansible.builtin.import_role:
        name: messina.stack.messina
        tasks_from: current
      # The vendor's connector has a timer to keep, and a node on its own must look up what the patterns match.
      when: not _messina_has_sources and (_messina_knows_tables or messina_pipeline_hosts | intersect(ansible_play_batch) | length > 0)

    - name: Apply the list
      ansible.builtin.import_role:
        name: messina.stack.pipeline
        tasks_from: list_only
