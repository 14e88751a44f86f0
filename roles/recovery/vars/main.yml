---
_recovery_longest_seconds: 604800
# For the record in the bucket, which would otherwise name the account that Ansible logs in to.
_recovery_environment:
  MESSINA_OPERATOR: "{{ lookup('env', 'MESSINA_OPERATOR') or lookup('env', 'SUDO_USER') or lookup('env', 'USER') }}"

_recovery_needs:
  - applies: "{{ not _messina_has_backup }}"
    why: The inventory names no backups. Set messina_backup_repository and run messina.stack.site.
  - applies: "{{ not _messina_runtime_ready }}"
    why: This node's copy of Messina differs from the controller's. Run messina.stack.site, then check again.
