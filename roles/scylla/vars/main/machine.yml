---
# ScyllaDB takes the whole machine unless it is told otherwise, and the kernel then kills its neighbours first.
_scylla_has_neighbours: "{{ inventory_hostname in _messina_replication_hosts + messina_monitoring_hosts }}"
_scylla_is_modest: "{{ _scylla_has_neighbours or not _messina_production }}"
_scylla_limits_file: /etc/scylla.d/messina.conf

_scylla_machine: "{{ _scylla_measured.stdout | from_json }}"
_scylla_quarter_mb: "{{ _scylla_machine.memory_mb // 4 }}"
_scylla_budget_mb: "{{ (scylla_memory | human_to_bytes) // 2**20 if scylla_memory else _scylla_quarter_mb }}"
# Outside developer mode it does not start with under 1 GiB for each core, after a reserve of its own.
_scylla_mb_per_cpu: 1280
# A node with data keeps the cores that it has, since one with tablets cannot lose any.
_scylla_fitting_cpus: >-
  {{ _scylla_machine.cpu_limit if 'holds data' in _scylla_found.stdout
     else [[_scylla_budget_mb // _scylla_mb_per_cpu, 1] | max, _scylla_machine.cpus] | min }}
_scylla_cpus: "{{ scylla_cpus or (_scylla_fitting_cpus if _scylla_is_modest or scylla_memory else 0) }}"
_scylla_modest_mb: "{{ [_scylla_quarter_mb, _scylla_mb_per_cpu * (_scylla_cpus or _scylla_machine.cpus) | int] | max }}"
_scylla_memory: >-
  {{ scylla_memory or (_scylla_modest_mb ~ 'M' if _scylla_is_modest and _scylla_modest_mb <= 3 * _scylla_quarter_mb else '') }}
_scylla_limits: >-
  {{ (['--memory=' ~ _scylla_memory] if _scylla_memory else [])
     + (['--smp=' ~ _scylla_cpus] if _scylla_cpus else [])
     + (['--overprovisioned'] if _scylla_is_modest else []) }}

# What scylla_setup would run. It is not used, because it always calls the vendor's version check.
_scylla_setup_steps: >-
  {{ ([['scylla_raid_setup', '--enable-on-nextboot', '--disks', scylla_disks_to_format | join(',')]] if scylla_disks_to_format else [])
     + [['scylla_ntp_setup'],
        ['scylla_coredump_setup'] + (['--dump-to-raiddir'] if scylla_disks_to_format else []),
        ['scylla_sysconfig_setup', '--nic', ansible_facts['default_ipv4']['interface'] | default('eth0'), '--set-clocksource']
        + ([] if _scylla_is_modest else ['--setup-nic-and-disks']),
        ['scylla_io_setup'],
        ['scylla_cpuscaling_setup'],
        ['scylla_fstrim_setup'],
        ['scylla_nofile_setup'],
        ['scylla_memory_setup', '--lock-memory']]
     + ([] if _scylla_machine.swap_mb else [['scylla_swap_setup']]) }}
