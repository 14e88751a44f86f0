---
- name: tune | Find the network interface
  ansible.builtin.setup:
    gather_subset: ["!all", "!min", network]
  when: ansible_facts['default_ipv4'] is not defined

- name: tune | See which file system holds the data
  ansible.builtin.command:
    argv: [stat, --file-system, --format=%T, /var/lib/scylla]
  register: _scylla_file_system
  changed_when: false
  check_mode: false
  when: _scylla_has_packages

- name: tune | Require XFS, or disks to format before there is any data
  ansible.builtin.assert:
    that: >-
      _scylla_file_system.stdout == 'xfs'
      or (scylla_disks_to_format | length > 0 and _scylla_found.stdout_lines[1:] | select | list == [])
    fail_msg: >-
      ScyllaDB needs XFS, and /var/lib/scylla is on {{ _scylla_file_system.stdout }}. Mount XFS there,
      or list a new node's empty disks in scylla_disks_to_format, or set scylla_developer_mode: true.
    quiet: true
  when: _scylla_has_packages

- name: tune | Run each of the vendor's set-up scripts once
  ansible.builtin.shell:
    cmd: "{{ item | map('quote') | join(' ') }} && touch /etc/scylla/.{{ item[0] }}.done"
    creates: /etc/scylla/.{{ item[0] }}.done
  loop: "{{ _scylla_setup_steps }}"
  loop_control:
    label: "{{ item[0] }}"
    break_when: _scylla_setup is failed
  register: _scylla_setup
  # Never mount new disks over a file system that is already fit, and may hold data.
  when: item[0] != 'scylla_raid_setup' or _scylla_file_system.stdout | default('') != 'xfs'
  timeout: 3600
