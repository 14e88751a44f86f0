---
# It does not wait for the backfills, which can take hours. `messina wait` does.
- name: health | Wait until no service reports a problem with a table
  ansible.builtin.command:
    argv: [runuser, --user=messina, --, "{{ _messina_venv }}/bin/messina", status, --tables-only, --json]
  register: _pipeline_status
  changed_when: false
  # Status 1 is for events set aside, which a run of this role cannot help.
  failed_when: >-
    _pipeline_status.rc not in [0, 1, 3]
    or _pipeline_status.rc == 3 and (_pipeline_troubled + _pipeline_unread) | length > 0
  until: _pipeline_status.rc not in [0, 1, 3] or _pipeline_troubled | length == 0
  retries: 30
  delay: 2
  when:
    - not ansible_check_mode
    - _pipeline_left_alone | length < [_messina_tables | length, 1] | max
  vars:
    # Capture reports a problem with a table until its restore is completed.
    _pipeline_left_alone: "{{ _pipeline_applied.left_alone | default([]) }}"
    _pipeline_troubled: >-
      {{ (_pipeline_status.stdout | from_json).tables | selectattr('problems') | map(attribute='table') | reject('in', _pipeline_left_alone) }}
    _pipeline_unread: "{{ (_pipeline_status.stdout | from_json).unavailable | reject('in', _pipeline_left_alone) }}"
