---
_messina_backup_given:
  repository: "{{ messina_backup_repository }}"
  endpoint: "{{ messina_backup_endpoint | default('') }}"
  region: "{{ messina_backup_region | default('') }}"
  access_key: "{{ messina_backup_access_key | default('') }}"
  secret_key: "{{ messina_backup_secret_key | default('') }}"
  encryption_key: "{{ messina_backup_encryption_key | default('') }}"
  previous_encryption_key: "{{ messina_backup_previous_encryption_key | default('') }}"
  allow_unencrypted: "{{ messina_backup_allow_unencrypted | default(false) | bool }}"
  keyspaces: "{{ messina_backup_keyspaces | default([]) }}"
  datacenters: "{{ messina_backup_datacenters | default([]) }}"
  hash_key: "{{ messina_hash_key | default('') }}"
_messina_backup: >-
  {{ _messina_backup_given | dict2items | selectattr('value') | items2dict
     | combine(messina_backup_settings | default({})) }}
_messina_backup_sections: >-
  {{ {'backup': _messina_backup, 'backup_copy': messina_backup_copy | default({})}
     | dict2items | selectattr('value') | items2dict if _messina_has_backup else {} }}
# Another cluster's repository is only read, and only by the hosts that restore.
_messina_source_section: >-
  {{ {'backup_source': messina_backup_source} if messina_backup_source | default({}) | length > 0 else {} }}
# Everything that writes there runs as root, since NFS knows no capabilities.
_messina_backup_directories: "{{ _messina_backup_sections.values() | map(attribute='repository') | select('match', '/') }}"
_messina_node: "{{ messina_node_settings | default({}) }}"
_messina_archives_events: "{{ _messina_has_backup and _messina_is_pipeline }}"
