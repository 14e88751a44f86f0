---
backup_schedule: 0 3 * * *
backup_verify_schedule: 0 6 * * 3
backup_drill_schedule: 0 5 1 * *
