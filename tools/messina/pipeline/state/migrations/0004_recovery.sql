-- It changes whenever the database may have gone back in time: at a restart, a failover, or a
-- restore of files or of a dump.
CREATE FUNCTION cdc_metadata.incarnation() RETURNS text LANGUAGE sql STABLE AS $$
    SELECT extract(epoch FROM pg_postmaster_start_time())
        || '/' || to_regclass('cdc_metadata.tables')::oid
$$;

ALTER TABLE cdc_metadata.tables
    -- The last one in which the sink was known to have skipped nothing.
    ADD incarnation text NOT NULL DEFAULT cdc_metadata.incarnation(),
    ADD topic_id text;  -- Kafka's, for the topic that the offsets belong to

-- docs/bookkeeping.md describes the columns.
CREATE TABLE cdc_metadata.gaps (
    table_name text NOT NULL REFERENCES cdc_metadata.tables ON DELETE CASCADE,
    began_at timestamptz NOT NULL,
    ended_at timestamptz NOT NULL,
    cause text NOT NULL,
    closed_at timestamptz,
    PRIMARY KEY (table_name, began_at)
);
