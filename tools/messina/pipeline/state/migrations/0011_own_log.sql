-- Whether Messina switched the table's CDC log on. That is not known of the tables before this.
ALTER TABLE cdc_metadata.tables ADD has_own_log boolean NOT NULL DEFAULT false;

CREATE INDEX ON cdc_metadata.evidence (subject) WHERE kind = 'removal';
