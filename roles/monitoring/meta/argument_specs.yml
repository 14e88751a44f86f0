---
argument_specs:
  main:
    short_description: Run the exporters on every host, and Prometheus and Alertmanager in the group monitoring
    description:
      - Needs C(messina_monitoring_password).
      - These are secrets too, and optional. C(monitoring_pagerduty_key) is an Events API v2 routing key.
        C(monitoring_receiver) has further keys of Alertmanager's receiver, such as C(slack_configs).
        C(monitoring_heartbeat_url) is called every minute, for a service that pages when the calls stop.
    options:
      monitoring_pagerduty_url:
        description: Where PagerDuty's events go. By default, Alertmanager's own address for PagerDuty.
        type: str
      monitoring_prometheus_port:
        description: Where Prometheus serves, with TLS and the login C(messina).
        type: int
        default: 9090
      monitoring_retention:
        description: How long Prometheus keeps its samples.
        type: str
        default: 35d
      monitoring_runbook_url:
        description: The page that alerts link to. By default, a copy that Prometheus serves.
        type: str
      monitoring_patience:
        description: How long a fault must last before it alerts. By default, V(5m) in production and V(15s) in development.
        type: str
      monitoring_thresholds:
        description: The limits at which alerts fire.
        type: dict
        default: {}
        options:
          lag_seconds: { description: Replication lag beyond the table's usual one. By default 300., type: int }
          backup_hours: { description: The age of the newest backup. By default 25., type: int }
          verify_days: { description: "The age of each deep verification. By default 9.", type: int }
          node_repair_days: { description: "The age of a node's anti-entropy repair. Keep it below C(gc_grace_seconds). By default 9.", type: int }
          backup_floor_mb: { description: Smaller backups may change size freely. By default 10., type: int }
          archive_seconds: { description: The age of the event archive. Keep it above C(event_interval). By default 900., type: int }
          reconcile_hours: { description: The time since a table was last reconciled. By default 50., type: int }
          drill_days: { description: The time since the last drill. By default 35., type: int }
          certificate_days: { description: The time left before a certificate expires. By default 30., type: int }
