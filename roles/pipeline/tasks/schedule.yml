---
- name: schedule | Check the schedule of reconciliation
  ansible.builtin.command:
    argv: [systemd-analyze, calendar, --, "{{ pipeline_reconcile_schedule }}"]
    expand_argument_vars: false
  changed_when: false
  check_mode: false
  when: pipeline_reconcile_schedule | length > 0

- name: schedule | Write its units
  ansible.builtin.template:
    src: reconcile.{{ item }}.j2
    dest: /etc/systemd/system/messina-reconcile.{{ item }}
    mode: "0644"
  loop: [service, timer]
  register: _pipeline_reconcile_units

- name: schedule | Start or stop its timer
  ansible.builtin.systemd_service:
    name: messina-reconcile.timer
    state: "{{ 'started' if pipeline_reconcile_schedule else 'stopped' }}"
    enabled: "{{ pipeline_reconcile_schedule | length > 0 }}"
    daemon_reload: true
  when: not (ansible_check_mode and _pipeline_reconcile_units is changed)
