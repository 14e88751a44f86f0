---
_messina_backup_given:
  repository: "{{ messina_backup_repository }}"
  endpoint: "{{ messina_backup_endpoint | default('') }}"
  region: "{{ messina_backup_region | default('') }}"
  access_key: "{{ messina_backup_access_key | default('') }}"
  secret_key: "{{ messina_backup_secret_key | default('') }}"
_messina_backup: >-
  {{ _messina_backup_given | dict2items | selectattr('value') | items2dict
     | combine(messina_backup_settings | default({})) }}
_messina_node: "{{ messina_node_settings | default({}) }}"
