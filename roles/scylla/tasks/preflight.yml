---
- name: preflight | Refuse someone else's node
  ansible.builtin.import_tasks: refuse_foreign.yml

- name: preflight | See what is installed
  ansible.builtin.import_tasks: installed.yml

- name: preflight | Ask the peers outside this run whether they serve, and which release they have
  ansible.builtin.command:
    argv: "{{ ['sh', '-c', 'ss -Hltn sport = :9042; exec \"$@\"', 'sh'] + _scylla_package_query }}"
    expand_argument_vars: false
  delegate_to: "{{ item }}"
  loop: "{{ [] if _scylla_has_data else _messina_own_nodes | reject('in', ansible_play_batch) }}"
  register: _scylla_other_peers
  ignore_unreachable: true
  changed_when: false
  failed_when: false
  check_mode: false

- name: preflight | Measure the machine
  ansible.builtin.command:
    argv: [sh, -c, "{{ lookup('ansible.builtin.file', 'measure.sh') }}", sh, "{{ _scylla_limits_file }}"]
    expand_argument_vars: false
  register: _scylla_measured
  changed_when: false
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
      holds: "{{ _scylla_version_is_known }}"
      otherwise: Give scylla_version in quotes, as a line ("2026.1") or a release ("2026.1.11"). It can be 6.2, or 2025.1 or later.
    - name: no upgrade unasked
      holds: >-
        {{ not _scylla_is_installed or _scylla_upgrades | default(false)
           or _scylla_installed_version is match(_scylla_version_pattern) }}
      otherwise: >-
        The host has ScyllaDB {{ _scylla_installed_version }}, not {{ scylla_version }}.
        Run messina.stack.upgrade, or set scylla_version to match.
    - name: a supported upgrade
      holds: "{{ not _scylla_is_installed or not _scylla_version_is_known or _scylla_upgrade_is_supported }}"
      otherwise: >-
        ScyllaDB cannot go from {{ _scylla_installed_version }} to {{ scylla_version }}.
        Set scylla_version to the next release line, or to the first line of the next year.
    - name: the release of its peers
      holds: "{{ _scylla_has_data or _scylla_upgrades | default(false) or not _scylla_peers_versions or _scylla_matches_a_peer }}"
      otherwise: >-
        A node that joins must have the same release as its peers, which have {{ _scylla_peers_versions | join(' and ') }}.
        {{ 'Remove its scylla packages, and run this again.' if _scylla_is_installed
           else 'Finish their upgrade, or set scylla_version to one release that they have.' }}
    - name: limits
      holds: "{{ scylla_memory | string is match('([1-9]\\d*[MG])?\\Z') and scylla_cpus | string is match('([1-9]\\d*)?\\Z') }}"
      otherwise: Give scylla_memory in M or G, such as 1536M or 8G, and scylla_cpus as a whole number above 0.
    - name: enough cores
      holds: "{{ scylla_cpus | int <= _scylla_machine.cpus }}"
      otherwise: scylla_cpus is {{ scylla_cpus }}, and this host has {{ _scylla_machine.cpus }} core(s). Lower scylla_cpus for this host.
    - name: still a member
      holds: "{{ 'left' not in _scylla_found.stdout_lines[0] | from_json or not _scylla_has_data }}"
      otherwise: This node has left its cluster. Take it out of the inventory, or empty /var/lib/scylla to add it as a new one.
    - name: seeds
      holds: "{{ scylla_seed_hosts | length > 0 and scylla_seed_hosts is subset(_messina_own_nodes) }}"
      otherwise: scylla_seed_hosts must name one or more of {{ _messina_own_nodes | join(', ') }}.
    - name: a cluster to join
      holds: "{{ _scylla_has_data or _scylla_has_peers_to_join or _scylla_can_begin_a_cluster }}"
      otherwise: >-
        This node is empty and no other node serves, so it would wait for its seeds for ever.
        Run this without --limit, with every node reachable.
    - name: identity
      holds: "{{ _scylla_found.stdout_lines[1:] | select | list == [] or _scylla_found.stdout_lines[0] | from_json == _scylla_identity }}"
      otherwise: >-
        A node cannot change its cluster name, datacenter or rack, and this one began as {{ _scylla_found.stdout_lines[0] }}.
        Restore messina_cluster_name, scylla_datacenter and scylla_rack.
  loop_control:
    label: "{{ item.name }}"

- name: preflight | Refuse a memory limit that the node could not start with
  ansible.builtin.assert:
    that: _scylla_least_mb <= _scylla_budget_mb <= _scylla_most_mb
    fail_msg: >-
      scylla_memory is {{ scylla_memory }}, and on {{ _scylla_cpus or _scylla_machine.cpus }} core(s) of this host it must be
      from {{ _scylla_least_mb }}M to {{ _scylla_most_mb }}M. Change scylla_memory or scylla_cpus.
    quiet: true
  when: scylla_memory | length > 0
