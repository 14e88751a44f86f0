ALTER TABLE cdc_metadata.tables ADD events_promoted bigint NOT NULL DEFAULT 0;

-- Unlike the status, it outlasts the start of the next run.
ALTER TABLE cdc_metadata.reconciliation_checkpoints ADD last_completed_at timestamptz;
