---
argument_specs:
  main:
    short_description: Back a ScyllaDB cluster up to S3 every day
    description:
      - Installs the cron job, and the agent that does a node's share of each backup and restore.
      - Does nothing without C(messina_backup_repository). That and the other C(messina_backup_) variables belong to the role C(messina).
    options:
      backup_schedule:
        description: When to back up, as cron's five time fields, in each node's time zone.
        type: str
        default: 0 3 * * *
      backup_verify_schedule:
        description: When to read every byte of the newest backup and of an older one, as cron's five time fields. Empty is never.
        type: str
        default: 0 6 * * 3
      backup_drill_schedule:
        description: When to run the restore drill, as cron's five time fields. Empty is never.
        type: str
        default: 0 5 1 * *
  now:
    short_description: Take a backup now, and clear old snapshots
    options: {}
