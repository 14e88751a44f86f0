-- What operators may query. docs/bookkeeping.md describes the columns.

CREATE SEQUENCE cdc_metadata.batch_ids;

CREATE TABLE cdc_metadata.event_log (
    batch_id bigint NOT NULL,
    table_name text NOT NULL,
    step text NOT NULL,
    logged_at timestamptz NOT NULL DEFAULT now(),
    rows bigint NOT NULL,
    seconds real NOT NULL,
    details jsonb,
    PRIMARY KEY (batch_id, table_name, step)
);
CREATE INDEX ON cdc_metadata.event_log (logged_at);

CREATE TABLE cdc_metadata.diagnostic_log (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    logged_at timestamptz NOT NULL,
    level text NOT NULL,
    host text NOT NULL,
    logger text NOT NULL,
    table_name text,
    batch_id bigint,
    message text NOT NULL
);
CREATE INDEX ON cdc_metadata.diagnostic_log (logged_at);
CREATE INDEX ON cdc_metadata.diagnostic_log (batch_id) WHERE batch_id IS NOT NULL;
ALTER TABLE cdc_metadata.diagnostic_log ALTER message SET STATISTICS 0;

CREATE VIEW cdc_metadata.table_list AS
SELECT table_name,
    format('%I.%I', VARIADIC stage_table) AS stage_table,
    format('%I.%I', VARIADIC replica_table) AS replica_table,
    format('%I.%I', VARIADIC history_table) AS history_table,
    keeps_history AS history,
    make_interval(days => (history_retention / 86400)::integer, secs => history_retention % 86400)
        AS history_retention,
    history_unknown,
    cdc_metadata.to_timestamptz(watermark) AS watermark
FROM cdc_metadata.tables;

CREATE VIEW cdc_metadata.column_list AS
SELECT table_name, layer, relation, column_name, ordinal, sql_type, key_position,
    ARRAY(
        SELECT index.relname::text
        FROM pg_index JOIN pg_class AS index ON index.oid = indexrelid
        JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY (indkey)
        WHERE indrelid = to_regclass(relation) AND attname = column_name ORDER BY 1
    ) AS indexes
FROM cdc_metadata.layer_columns;
