---
# ScyllaDB takes the whole machine unless it is told otherwise, and the kernel then kills its neighbours first.
_scylla_has_neighbours: "{{ inventory_hostname in _messina_replication_hosts + messina_monitoring_hosts }}"
_scylla_is_modest: "{{ _scylla_has_neighbours or not _messina_production }}"
_scylla_limits_file: /etc/scylla.d/messina.conf

# A task's loop reads this even where the task is skipped, as on a node that is not managed.
_scylla_has_data: "{{ _scylla_found.stdout | default('') is search('holds data|port 9042') }}"
_scylla_machine: "{{ _scylla_measured.stdout | from_json }}"
_scylla_budget_mb: "{{ (scylla_memory | human_to_bytes) // 2**20 if scylla_memory else _scylla_machine.memory_mb // 4 }}"

# A new node gets 1280M for each core. One with data keeps the cores that it has, since one with tablets cannot lose any.
_scylla_fitting_cpus: "{{ _scylla_machine.cpu_limit if _scylla_has_data else [_scylla_budget_mb // 1280, 1] | max }}"
_scylla_cpus: >-
  {{ scylla_cpus or (_scylla_fitting_cpus if (_scylla_is_modest or scylla_memory) and _scylla_fitting_cpus < _scylla_machine.cpus else 0) }}

# ScyllaDB does not start outside these bounds. It wants 1 GiB for each core beyond a reserve of its own, and leaves the system the rest.
_scylla_least_mb: "{{ (256 if scylla_developer_mode | bool else 1100) * (_scylla_cpus or _scylla_machine.cpus) | int }}"
_scylla_most_mb: "{{ _scylla_machine.memory_mb - [1536, _scylla_machine.memory_mb * 7 // 100] | max - 256 }}"
_scylla_modest_mb: "{{ [_scylla_budget_mb, _scylla_least_mb] | max }}"
_scylla_memory: "{{ scylla_memory or (_scylla_modest_mb ~ 'M' if _scylla_is_modest and _scylla_modest_mb <= _scylla_most_mb else '') }}"
_scylla_limits: >-
  {{ (['--memory=' ~ _scylla_memory] if _scylla_memory else [])
     + (['--smp=' ~ _scylla_cpus] if _scylla_cpus else [])
     + (['--overprovisioned'] if _scylla_is_modest else []) }}

# What scylla_setup would run. It is not used, because it always calls the vendor's version check.
# Tuning the interrupts takes some cores away, so it is only for a new node that has the whole machine.
_scylla_setup_steps: >-
  {{ ([['scylla_raid_setup', '--enable-on-nextboot', '--disks', scylla_disks_to_format | join(',')]] if scylla_disks_to_format else [])
     + [['scylla_ntp_setup'],
        ['scylla_coredump_setup'] + (['--dump-to-raiddir'] if scylla_disks_to_format else []),
        ['scylla_sysconfig_setup', '--nic', ansible_facts['default_ipv4']['interface'] | default('eth0'), '--set-clocksource']
        + ([] if _scylla_limits or _scylla_has_data else ['--setup-nic-and-disks']),
        ['scylla_io_setup'],
        ['scylla_cpuscaling_setup'],
        ['scylla_fstrim_setup'],
        ['scylla_nofile_setup'],
        ['scylla_memory_setup', '--lock-memory']]
     + ([['scylla_swap_setup']] if scylla_swap | bool and not (_scylla_machine.swap_mb or _scylla_has_data) else []) }}
