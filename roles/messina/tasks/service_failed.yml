---
# For the `rescue` of a health check: stop, with the end of `_messina_service`'s log.
- name: service_failed | Read the log
  ansible.builtin.command:
    argv: [journalctl, --unit, "{{ _messina_service }}", --lines=40, --output=cat, --no-pager]
  register: _messina_log
  changed_when: false
  check_mode: false

- name: service_failed | Stop
  ansible.builtin.fail:
    msg: |-
      {{ _messina_service }} is not healthy: {{ ansible_failed_result.msg | default('no answer') }}
      Its log ends:
      {{ _messina_log.stdout }}
