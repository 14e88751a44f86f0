-- Times are microseconds.
ALTER TABLE cdc_metadata.tables
    -- Every write that landed earlier is promoted: by the first, unless it was minutes late.
    ADD audited_until bigint NOT NULL DEFAULT 0,
    ADD fully_audited_until bigint NOT NULL DEFAULT 0,
    -- Someone waits for those two to reach these.
    ADD audit_asked_until bigint NOT NULL DEFAULT 0,
    ADD full_audit_asked_until bigint NOT NULL DEFAULT 0,
    ADD unlogged_at bigint NOT NULL DEFAULT 0;  -- when a change was found that no event has

-- Columns that events have already, while a reader keeps them from being added here.
CREATE TABLE cdc_metadata.awaited_columns (
    table_name text REFERENCES cdc_metadata.tables ON DELETE CASCADE,
    column_name text,
    kind text NOT NULL,
    cql_type jsonb NOT NULL,
    last_dropped bigint NOT NULL,
    PRIMARY KEY (table_name, column_name)
);

DO $$
DECLARE
    stage text;
BEGIN
    FOR stage IN SELECT format('%I.%I', VARIADIC stage_table) FROM cdc_metadata.tables LOOP
        EXECUTE format('ALTER TABLE IF EXISTS %s ADD arrived_at bigint', stage);
    END LOOP;
END
$$;
INSERT INTO cdc_metadata.layer_columns
SELECT table_name, layer, relation, 'arrived_at', max(ordinal) + 1, 'bigint'
FROM cdc_metadata.layer_columns WHERE layer = 'stage' GROUP BY table_name, layer, relation;

-- A backfill took absurd write times at their word, and nothing could outrank those rows.
-- Their future is forgotten, and they are read again.
DO $$
DECLARE
    soon timestamptz := now() + interval '5 minutes';
    soon_stamp bigint := extract(epoch FROM soon) * 1000000;
    kind record;
    keys text;
    removed bigint;
    has_future boolean;
BEGIN
    UPDATE cdc_metadata.erasures SET erased_through = extract(epoch FROM now()) * 1000000
    WHERE erased_through > soon_stamp;
    FOR kind IN
        SELECT table_name, keeps_history AND NOT upper_inf(history_unknown) AS is_all_in_history,
            to_regclass(format('%I.%I', schema, stem || '$journal')) AS journal,
            to_regclass(format('%I.%I', schema, stem || '$rechecks')) AS rechecks,
            to_regclass(format('%I.%I', history_table[1], history_table[2] || suffix)) AS history
        FROM cdc_metadata.tables, unnest(ARRAY['', '_static']) AS suffix,
            concat(split_part(table_name, '.', 1), '_stage') AS schema,
            concat(split_part(table_name, '.', 2), suffix) AS stem
    LOOP
        CONTINUE WHEN num_nulls(kind.journal, kind.rechecks, kind.history) > 0;
        -- History has an index for this, and reading the journal would hold every lock for long.
        EXECUTE format('SELECT max(_valid_from) > $1 FROM %s', kind.history)
        INTO has_future USING soon;
        CONTINUE WHEN kind.is_all_in_history AND has_future IS NOT TRUE;
        SELECT string_agg(quote_ident(attname), ', ') INTO keys FROM pg_attribute
        WHERE attrelid = kind.rechecks AND starts_with(attname, 'primary_key_');
        EXECUTE format(
            'WITH gone AS (DELETE FROM %s WHERE ts > $1 RETURNING *)
            INSERT INTO %s (due, %s) SELECT 0, %3$s FROM gone', kind.journal, kind.rechecks, keys
        ) USING soon_stamp;
        GET DIAGNOSTICS removed = ROW_COUNT;
        CONTINUE WHEN removed = 0;
        EXECUTE format('DELETE FROM %s WHERE _valid_from > $1', kind.history) USING soon;
        GET DIAGNOSTICS removed = ROW_COUNT;
        EXECUTE format('UPDATE %s SET _valid_to = NULL WHERE _valid_to > $1', kind.history) USING soon;
        UPDATE cdc_metadata.tables SET versions = versions - removed
        WHERE table_name = kind.table_name;
    END LOOP;
END
$$;
