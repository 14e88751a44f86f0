---
- name: preflight | Require the services that the pipeline connects
  ansible.builtin.assert:
    that: _pipeline_missing_groups | length == 0
    fail_msg: >-
      The pipeline needs a host in each of these groups: {{ _pipeline_missing_groups | join(', ') }}.
      Add one to the inventory, or empty the group pipeline.
    quiet: true
