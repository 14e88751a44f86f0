---
backup_schedule: 0 3 * * *
