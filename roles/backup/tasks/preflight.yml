---
# Cron ignores a whole file for one bad line, and tells nobody.
- name: preflight | Check the schedules
  ansible.builtin.assert:
    that: lookup('vars', item) is match(_backup_schedule_pattern, ignorecase=true)
    fail_msg: "{{ item }} is '{{ lookup('vars', item) }}'. Write cron's five time fields, such as '0 3 * * *'."
    quiet: true
  loop: [backup_schedule, backup_verify_schedule, backup_drill_schedule]
  when: item == 'backup_schedule' or lookup('vars', item) | length > 0
