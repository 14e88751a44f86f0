---
# Which release a node gets, and all that the role does differently from one release to another.
_scylla_line: "{{ (scylla_version | string).split('.')[:2] | join('.') }}"
_scylla_version_is_known: "{{ scylla_version is string and scylla_version is match('(6\\.2|20(2[5-9]|[3-9]\\d)\\.\\d+)(\\.\\d+)?$') }}"
_scylla_version_pattern: "{{ scylla_version | string | regex_escape }}\\D"
_scylla_key_id: "{{ 'c503c686b007f39e' if _scylla_line is version('2026.1', '>=') else 'a43e06657bac99e3' }}"
# Named after its address, so that it is fetched once, and again only if that changes.
_scylla_key_file: /etc/apt/keyrings/scylladb-{{ (scylla_repository_key_url | hash('sha256'))[:12] }}.asc

# The server's package tells the release. The one named scylla is empty, and apt may have removed it.
_scylla_package_query: [dpkg-query, --show, "--showformat=${Package} ${db:Status-Status} ${Version}\\n", scylla, scylla-server]
_scylla_server_line: scylla-server installed (\S+)
_scylla_installed_version: "{{ _scylla_packages.stdout | default('') | regex_findall(_scylla_server_line) | join }}"
_scylla_is_installed: "{{ _scylla_installed_version | length > 0 }}"
_scylla_is_whole: "{{ _scylla_packages.stdout is search('(?m)^scylla installed ') }}"
# False only in a check of a host that lacks the packages.
_scylla_has_packages: "{{ _scylla_is_installed or not ansible_check_mode }}"

_scylla_peers_versions: >-
  {{ (_messina_own_nodes | reject('==', inventory_hostname) | map('extract', hostvars) | map(attribute='_scylla_packages', default={}) | list
      + _scylla_other_peers.results | default([]))
     | map(attribute='stdout', default='') | join(' ') | regex_findall(_scylla_server_line) | unique }}
_scylla_versions_to_join: "{{ _scylla_peers_versions | select('match', _scylla_version_pattern) }}"
_scylla_matches_a_peer: "{{ _scylla_installed_version in _scylla_peers_versions if _scylla_is_installed else _scylla_versions_to_join | length == 1 }}"
_scylla_newest_allowed: "{{ scylla_version }}{{ '.*' if scylla_version == _scylla_line else '-*' }}"
# Only an upgrade changes a node's release, and a node that joins must have the same as its peers.
_scylla_package_version: >-
  {{ _scylla_newest_allowed if _scylla_upgrades | default(false)
     else _scylla_installed_version or _scylla_versions_to_join | first | default(_scylla_newest_allowed) }}

# The vendor lets an upgrade skip lines only if it ends at 2025.4 or later, and never a year.
_scylla_upgrade_is_supported: >-
  {%- set old, new = _scylla_installed_version.split('.')[:2] | map('int') | list, _scylla_line.split('.') | map('int') | list -%}
  {{ new in [old, [old[0], old[1] + 1], [2025 if old == [6, 2] else old[0] + 1, 1]]
     or (new[0] == old[0] and new > old and new >= [2025, 4]) }}

# Each entry is for its line and the later ones. Until 2025.4, tablets have no CDC, and so are off.
_scylla_settings_since:
  "6.2":
    maintenance_socket: ignore
  "2025.1":
    audit: table
    audit_categories: DCL,DDL,AUTH,ADMIN
    rf_rack_valid_keyspaces: false
    tablets_mode_for_new_keyspaces: disabled
  "2025.4":
    tablets_mode_for_new_keyspaces: enabled
  "2026.2":
    column_index_size_in_kb: 1
    maintenance_socket: workdir
    sstable_format: mt
_scylla_release_settings: >-
  {{ _scylla_settings_since | dict2items | selectattr('key', 'version', _scylla_line, '<=') | map(attribute='value') | combine }}
