---
# scylla-server pulls these timers in, so disabling them would not be enough.
- name: prepare | Stop the reports to the vendor
  ansible.builtin.systemd_service:
    name: scylla-housekeeping-{{ item }}.timer
    masked: true
  loop: [daily, restart]
  when: _scylla_has_packages

- name: prepare | Limit its memory and cores
  ansible.builtin.template:
    src: limits.conf.j2
    dest: "{{ _scylla_limits_file }}"
    mode: "0644"

# Before developer mode goes off, since an untuned node cannot start without it.
- name: prepare | Tune the machine
  ansible.builtin.include_tasks: tune.yml
  when: not scylla_developer_mode | bool

- name: prepare | See whether developer mode is on
  ansible.builtin.command:
    argv: [grep, -qsE, "^DEV_MODE=.*developer-mode=1", /etc/scylla.d/dev-mode.conf]
  register: _scylla_developer_mode
  changed_when: false
  failed_when: _scylla_developer_mode.rc > 2
  check_mode: false

- name: prepare | Set developer mode
  ansible.builtin.command:
    argv: [scylla_dev_mode_setup, --developer-mode, "{{ scylla_developer_mode | bool | int }}"]
  when: (_scylla_developer_mode.rc == 0) != scylla_developer_mode | bool
  changed_when: true
