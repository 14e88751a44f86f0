---
pipeline_sink_settings: {}
pipeline_connector_settings: {}
pipeline_connector_repair_schedule: hourly
pipeline_reconcile_schedule: "*-*-* 04:30"
pipeline_reconcile_repair: true
pipeline_reconcile_rate: 50000
pipeline_verify_schedule: Wed 07:00
pipeline_compiled: true
