---
# It does not wait for the backfills, which can take hours. `messina wait` does.
- name: health | See that the tables flow
  when:
    - not ansible_check_mode
    - _pipeline_left_alone | length < [_messina_tables | length, 1] | max
  vars:
    # Capture reports a problem with a table until its restore is completed.
    _pipeline_left_alone: "{{ _pipeline_applied.left_alone | default([]) }}"
    _pipeline_troubled: >-
      {{ (_pipeline_status.stdout | from_json).tables | selectattr('problems') | rejectattr('table', 'in', _pipeline_left_alone) }}
    _pipeline_unread: "{{ (_pipeline_status.stdout | from_json).unavailable | dict2items | rejectattr('key', 'in', _pipeline_left_alone) }}"
    _pipeline_tries: 30
  block:
    - name: health | Wait until no service reports a problem with a table
      ansible.builtin.command:
        argv: [runuser, --user=messina, --, "{{ _messina_venv }}/bin/messina", status, --tables-only, --json]
      register: _pipeline_status
      changed_when: false
      failed_when: _pipeline_status.rc not in [0, 1, 3]
      until: _pipeline_status.rc not in [0, 1, 3] or _pipeline_troubled | length == 0 or _pipeline_status.attempts == _pipeline_tries
      retries: "{{ _pipeline_tries }}"
      delay: 2

    # Status 1 is for events set aside, which a run of this role cannot help.
    - name: health | Say what still holds a table up
      ansible.builtin.fail:
        msg: >-
          {{ _pipeline_troubled | map(attribute='table') | zip(_pipeline_troubled | map(attribute='problems') | map('join', ' ')) | map('join', ': ')
             + _pipeline_unread | map(attribute='value') }}
      when: _pipeline_troubled | length > 0 or _pipeline_status.rc == 3 and _pipeline_unread | length > 0
