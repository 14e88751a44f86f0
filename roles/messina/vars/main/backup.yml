---
_messina_backup:
  repository: "{{ messina_backup_repository }}"
_messina_node: {}
