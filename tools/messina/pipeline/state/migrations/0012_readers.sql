-- What docs/reading.md describes. `messina.pipeline.state.reading` makes each table's own part.

ALTER TABLE cdc_metadata.tables
    ADD readers text[] NOT NULL DEFAULT '{}',  -- the roles for which the inventory declares it
    -- `messina.pipeline.state.changed_keys` explains these three.
    ADD changed_at timestamptz NOT NULL DEFAULT now(),
    ADD changes_from timestamptz NOT NULL DEFAULT now(),
    ADD forgotten_at timestamptz NOT NULL DEFAULT now();

CREATE TABLE cdc_metadata.changing_batches (
    table_name text REFERENCES cdc_metadata.tables ON DELETE CASCADE,
    changed_at timestamptz,
    batch_id bigint NOT NULL,
    PRIMARY KEY (table_name, changed_at)
);

-- What Messina gave on the database and its schemas, so that it takes back nothing else.
CREATE TABLE cdc_metadata.reader_grants (
    reader text,
    privilege text,
    schema_name text,  -- empty for the database
    PRIMARY KEY (reader, privilege, schema_name)
);

-- Each role sees the tables whose replica it may read. The catalog finds them by name even in a
-- schema that the role may not use.
CREATE VIEW cdc_metadata.freshness WITH (security_barrier) AS
SELECT table_name,
    format('%I.%I', VARIADIC replica_table) AS replica_table,
    CASE
        WHEN NOT followed THEN 'stopped'
        WHEN paused_at IS NOT NULL THEN 'paused'
        WHEN coalesce(blocked, drift) IS NOT NULL THEN 'blocked'
        WHEN known_from IS NULL OR EXISTS (
            SELECT FROM cdc_metadata.backfill_ranges AS ranges
            WHERE ranges.table_name = tables.table_name AND next_token IS NOT NULL
        ) THEN 'backfilling'
        ELSE 'following'
    END AS state,
    complete_until,
    statement_timestamp() - complete_until AS lag,
    (
        SELECT count(*) FROM cdc_metadata.quarantine
        WHERE quarantine.table_name = tables.table_name AND resolution IS NULL
    ) AS set_aside,
    forgotten_at
FROM cdc_metadata.tables, LATERAL (
    -- The watermark moves during a backfill too, while rows are still lacking.
    SELECT CASE WHEN known_from IS NOT NULL THEN least(
        cdc_metadata.to_timestamptz(coalesce(watermark, capture_from)),
        (
            SELECT min(began_at) FROM cdc_metadata.gaps
            WHERE gaps.table_name = tables.table_name AND closed_at IS NULL
        )
    ) END AS complete_until
) AS known
WHERE EXISTS (
    SELECT FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
    WHERE nspname = replica_table[1]::name AND relname = replica_table[2]::name
        AND has_any_column_privilege(pg_class.oid, 'SELECT')
);
GRANT SELECT ON cdc_metadata.freshness TO PUBLIC;

-- A timeuuid counts tenths of a microsecond since 1582, and spells the low digits first.
CREATE FUNCTION cdc_metadata.timeuuid_time(id uuid) RETURNS timestamptz
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN substr(id::text, 15, 1) = '1' THEN cdc_metadata.to_timestamptz(
    (
        'x' || substr(id::text, 16, 3) || substr(id::text, 10, 4) || substr(id::text, 1, 8)
    )::bit(60)::bigint / 10 - 12219292800000000
) END;

-- CQL orders by that count, and then by the last eight bytes, each taken as signed.
CREATE FUNCTION cdc_metadata.timeuuid_order(id uuid) RETURNS bytea
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN decode(
    '0' || substr(id::text, 16, 3) || substr(id::text, 10, 4) || substr(id::text, 1, 8), 'hex'
) || int8send(
    (('x' || substr(id::text, 20, 4) || substr(id::text, 25))::bit(64) # x'8080808080808080')::bigint
);

-- As is PostgreSQL's default, unless the database's owner has changed that.
GRANT EXECUTE ON FUNCTION cdc_metadata.timeuuid_time, cdc_metadata.timeuuid_order,
    cdc_metadata.to_timestamptz, cdc_metadata.history_covers, cdc_metadata.kept_history_covers
TO PUBLIC;
