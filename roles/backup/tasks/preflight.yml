---
# Cron ignores a whole file for one bad line, and tells nobody.
- name: preflight | Check the schedule
  ansible.builtin.assert:
    that: backup_schedule is match(_backup_schedule_pattern, ignorecase=true)
    fail_msg: "backup_schedule is '{{ backup_schedule }}'. Write cron's five time fields, such as '0 3 * * *'."
    quiet: true
