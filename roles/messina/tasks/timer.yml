---
# Keep the timer `_messina_timer`: its `name`, the template of its `service`, and a `calendar`, which is empty for
# never. With a `spread`, each host starts at a time of its own within that.
- name: timer | Check the schedule of {{ _messina_timer.name }}
  ansible.builtin.command:
    argv: [systemd-analyze, calendar, --, "{{ _messina_timer.calendar }}"]
    expand_argument_vars: false
  changed_when: false
  check_mode: false
  when: _messina_timer.calendar | length > 0

- name: timer | Write its units
  ansible.builtin.template:
    src: "{{ _messina_timer.service if item == 'service' else _messina_roles ~ '/messina/templates/timer.j2' }}"
    dest: /etc/systemd/system/{{ _messina_timer.name }}.{{ item }}
    mode: "0644"
  loop: [service, timer]
  register: _messina_timer_units

- name: timer | Start or stop it
  ansible.builtin.systemd_service:
    name: "{{ _messina_timer.name }}.timer"
    state: "{{ 'started' if _messina_timer.calendar else 'stopped' }}"
    enabled: "{{ _messina_timer.calendar | length > 0 }}"
    daemon_reload: true
  when: not (ansible_check_mode and _messina_timer_units is changed)
