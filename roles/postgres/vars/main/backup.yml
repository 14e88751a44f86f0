---
_postgres_backup_store: "{{ _messina_backup if _messina_has_backup else {'repository': ''} }}"
_postgres_backup_url: "{{ _postgres_backup_store.repository | urlsplit }}"
_postgres_backup_region: "{{ _postgres_backup_store.region | default('us-east-1') }}"
_postgres_backup_endpoint: >-
  {{ _postgres_backup_store.endpoint | default('https://s3.' ~ _postgres_backup_region ~ '.amazonaws.com') }}

# What pgBackRest says when it is given a passphrase for a repository that was begun without one.
_postgres_backup_began_plain: "{{ 'cipher header invalid' in _postgres_backup_trial.stdout | default('') }}"
_postgres_backup_is_encrypted: "{{ postgres_backup_passphrase | length > 0 and not _postgres_backup_began_plain }}"

_postgres_backup_in_directory:
  repo1-type: posix
  repo1-path: "{{ _postgres_backup_store.repository.rstrip('/') }}/postgres/{{ messina_cluster_name | urlencode }}"
_postgres_backup_in_bucket:
  repo1-type: s3
  repo1-path: "{{ _postgres_backup_url.path.rstrip('/') }}/postgres/{{ messina_cluster_name | urlencode }}"
  repo1-s3-bucket: "{{ _postgres_backup_url.netloc }}"
  repo1-s3-region: "{{ _postgres_backup_region }}"
  repo1-s3-endpoint: "{{ _postgres_backup_endpoint | regex_replace('^https://|/$', '') }}"
  repo1-s3-uri-style: "{{ 'path' if 'endpoint' in _postgres_backup_store or '.' in _postgres_backup_url.netloc else 'host' }}"
  repo1-s3-key-type: "{{ 'shared' if 'access_key' in _postgres_backup_store else 'auto' }}"
  repo1-s3-key: "{{ _postgres_backup_store.access_key | default(none) }}"
  repo1-s3-key-secret: "{{ _postgres_backup_store.secret_key | default(none) }}"
  repo1-s3-kms-key-id: "{{ _postgres_backup_store.kms_key | default(none) }}"
  repo1-storage-ca-file: "{{ _postgres_backup_store.ca | default(none) }}"
_postgres_backup_anywhere:
  repo1-bundle: true
  # By days, so that extra backups push out no older one. A number of the user's own is a count, as in pgBackRest.
  repo1-retention-full: 14 # so a sound copy outlasts a weekly verification that fails
  repo1-retention-full-type: "{{ 'count' if 'repo1-retention-full' in postgres_backup_settings else 'time' }}"
  repo1-cipher-type: "{{ 'aes-256-cbc' if _postgres_backup_is_encrypted else 'none' }}"
  repo1-cipher-pass: "{{ postgres_backup_passphrase if _postgres_backup_is_encrypted else none }}"
  compress-type: zst
  compress-level: 1
  process-max: 2
  start-fast: true
  # In a long outage of the store, drop WAL rather than fill the disk and stop the replica.
  # It is a quarter of the disk's size: the free space would differ at each run.
  archive-push-queue-max: "{{ _postgres_disk.stdout_lines[-1] | int // 4 or 1 }}GB"
  # PostgreSQL takes any status below 126 for the end of the WAL, and would open without the rest.
  # pgBackRest gives 1 for that, and 25 to 125 for an error.
  recovery-option: >-
    restore_command=pgbackrest --stanza=messina archive-get %f "%p" || exit $(($? > 1 ? 126 : 1))
_postgres_backup_all_settings: >-
  {{ _postgres_backup_anywhere | combine(
       _postgres_backup_in_bucket if _postgres_backup_url.scheme == 's3' else _postgres_backup_in_directory,
       postgres_backup_settings) }}

_postgres_archive_settings:
  archive_mode: true
  archive_command: pgbackrest --stanza=messina archive-push %p
  archive_timeout: 1min
