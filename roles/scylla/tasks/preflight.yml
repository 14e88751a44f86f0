---
- name: preflight | Refuse someone else's node
  ansible.builtin.import_tasks: refuse_foreign.yml

- name: preflight | See which release is installed
  messina.stack._query:
    argv: [dpkg-query, --show, "--showformat=${db:Status-Status} ${Version}", scylla]
    expand_argument_vars: false
  register: _scylla_package
  changed_when: false
  failed_when: _scylla_package.rc > 1
  check_mode: false

- name: preflight | Refuse what would break the node
  ansible.builtin.assert:
    that: item.holds
    fail_msg: "{{ item.otherwise }}"
    quiet: true
  loop:
    - name: passwords
      holds: "{{ messina_scylla_admin_password | default('') | string is match('[^\\n]{1,256}\\Z') }}"
      otherwise: "messina_scylla_admin_password must be one line of 1 to 256 characters. Run: messina secrets init INVENTORY_DIR"
    - name: version
      holds: "{{ scylla_version is string and scylla_version is match('20(2[5-9]|[3-9]\\d)\\.\\d+(\\.\\d+)?$') }}"
      otherwise: Give scylla_version in quotes, as a line ("2026.1") or a release ("2026.1.11"), from 2025.1 on.
    - name: no upgrade unasked
      holds: >-
        {{ not _scylla_is_installed or _scylla_upgrades | default(false)
           or _scylla_installed_version is match(scylla_version | string | regex_escape ~ '\D') }}
      otherwise: >-
        The host has ScyllaDB {{ _scylla_installed_version }}, not {{ scylla_version }}.
        Run messina.stack.upgrade, or set scylla_version to match.
    - name: a supported upgrade
      holds: "{{ not _scylla_is_installed or scylla_version | string is not match('\\d+\\.\\d+') or _scylla_upgrade_is_supported }}"
      otherwise: >-
        ScyllaDB cannot go from {{ _scylla_installed_version }} to {{ scylla_version }}.
        Choose a later line of the same year, or the first of the next.
    - name: still a member
      holds: "{{ 'left' not in _scylla_found.stdout_lines[0] | from_json or 'holds data' not in _scylla_found.stdout }}"
      otherwise: This node has left its cluster. Take it out of the inventory, or empty /var/lib/scylla to add it as a new one.
    - name: seeds
      holds: "{{ scylla_seed_hosts | length > 0 and scylla_seed_hosts is subset(_messina_own_nodes) }}"
      otherwise: scylla_seed_hosts must name one or more of {{ _messina_own_nodes | join(', ') }}.
    - name: identity
      holds: "{{ _scylla_found.stdout_lines[1:] | select | list == [] or _scylla_found.stdout_lines[0] | from_json == _scylla_identity }}"
      otherwise: >-
        A node cannot change its cluster name, datacenter or rack, and this one began as {{ _scylla_found.stdout_lines[0] }}.
        Restore messina_cluster_name, scylla_datacenter and scylla_rack.
  loop_control:
    label: "{{ item.name }}"
