-- Times called "microseconds" count from 1970, as CQL write timestamps do.

CREATE TABLE cdc_metadata.tables (
    table_name text PRIMARY KEY,
    source_id uuid NOT NULL,
    revision integer NOT NULL DEFAULT 0,  -- rises with each change of columns, names or history
    replica_table text[] NOT NULL,  -- each of these three is a schema and a name
    history_table text[] NOT NULL,
    stage_table text[] NOT NULL,
    kept_tables text[] NOT NULL DEFAULT '{}',  -- quoted: those from before a change of primary key
    keeps_history boolean NOT NULL DEFAULT true,
    history_retention bigint,  -- seconds; null is for ever
    -- When history was off, has expired or was lost. The last span is open while it is refilled.
    history_unknown tstzmultirange NOT NULL DEFAULT '{}',
    versions bigint NOT NULL DEFAULT 0,  -- how many history should have
    recent_events real NOT NULL DEFAULT 0,  -- decaying sums, for the usual update ratio
    recent_updates real NOT NULL DEFAULT 0,
    migrated boolean NOT NULL DEFAULT false,  -- until what a change of schema caused is promoted
    drift text,  -- how its PostgreSQL tables differ from layer_columns
    capture_from bigint NOT NULL,  -- microseconds: earlier writes come by backfill
    watermark bigint,  -- microseconds: every write stamped earlier is promoted or set aside
    horizon bigint NOT NULL DEFAULT 0,  -- microseconds: earlier events have left the journal
    offsets_seen jsonb NOT NULL DEFAULT '{}',  -- by Kafka partition, the highest promoted
    offsets_complete jsonb NOT NULL DEFAULT '{}',  -- the same, when the stage was last emptied
    offsets_at_watermark jsonb NOT NULL DEFAULT '{}',  -- and when the watermark last moved
    topic_version integer NOT NULL DEFAULT 1,
    -- The declared column lists. They are here so that services never disagree about them.
    allowed_columns text[],
    excluded_columns text[] NOT NULL DEFAULT '{}',
    required_columns text[] NOT NULL DEFAULT '{}',
    left_out jsonb NOT NULL DEFAULT '{}',  -- the source's columns that the lists stop: last_dropped
    log_ttl integer NOT NULL DEFAULT 0,  -- seconds that an unread write surely stays; 0 for ever
    truncations bigint[] NOT NULL DEFAULT '{}',  -- microseconds: for capture to publish
    paused_at timestamptz,
    blocked text,  -- why the table's events go to the dead letters
    blocked_slices jsonb NOT NULL DEFAULT '{}',  -- the checkpoint at which each one stands
    diverted_until bigint,  -- microseconds: how far those events have been read
    resync_requested_at timestamptz,
    resync_reason text
);

CREATE TABLE cdc_metadata.columns (
    table_name text NOT NULL REFERENCES cdc_metadata.tables ON DELETE CASCADE,
    column_name text NOT NULL,
    ordinal integer NOT NULL,
    kind text NOT NULL,
    descending boolean NOT NULL,
    cql_type jsonb NOT NULL,
    last_dropped bigint NOT NULL,  -- milliseconds: when the source last dropped one of this name
    dropped_at timestamptz,  -- null while the column is replicated
    PRIMARY KEY (table_name, column_name)
);

-- The columns that Messina has made in the stage, the replica and history.
CREATE TABLE cdc_metadata.layer_columns (
    table_name text NOT NULL REFERENCES cdc_metadata.tables ON DELETE CASCADE,
    layer text NOT NULL,
    relation text NOT NULL,  -- quoted
    column_name text NOT NULL,
    ordinal integer NOT NULL,
    sql_type text NOT NULL,
    key_position integer,  -- in the source's primary key
    PRIMARY KEY (table_name, relation, column_name)
);

-- Events of these rows are dropped. No value of the key is kept, only hashes.
CREATE TABLE cdc_metadata.erasures (
    table_name text NOT NULL REFERENCES cdc_metadata.tables ON DELETE CASCADE,
    partition bytea NOT NULL,  -- the first bytes of the row key
    length integer NOT NULL,  -- of the erased prefix of row keys
    digest bytea NOT NULL,  -- its SHA-256
    record_key_digest bytea NOT NULL,  -- that of the partition's key in Kafka
    erased_through bigint NOT NULL,  -- microseconds: later writes are new data
    PRIMARY KEY (table_name, partition, digest)
);

CREATE TABLE cdc_metadata.backfill_ranges (
    table_name text NOT NULL REFERENCES cdc_metadata.tables ON DELETE CASCADE,
    first_token bigint NOT NULL,
    last_token bigint NOT NULL,
    next_token bigint,  -- null once the range is done
    resync_at bigint,  -- microseconds: when it was asked for; null for the first backfill
    rows_read bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (table_name, first_token)
);

-- What stops a job from making progress with a table. The job removes its row when it recovers.
CREATE TABLE cdc_metadata.problems (
    table_name text NOT NULL,
    job text NOT NULL,
    message text NOT NULL,
    since timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (table_name, job)
);

-- Every event that is set aside: promote's own, and a copy of each dead letter.
CREATE TABLE cdc_metadata.quarantine (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    table_name text NOT NULL,
    queue text NOT NULL,
    fingerprint text NOT NULL,  -- the same when the same thing fails again
    correlation_id text,
    original_topic text,
    kafka_partition bigint,
    kafka_offset bigint,
    key text,
    row_key bytea,
    row_key_end bytea,
    written_at bigint,  -- microseconds
    event json,  -- as a row of the stage
    record bytea,  -- in its place, what could not be decoded
    exception_class text NOT NULL,
    error text NOT NULL,
    stacktrace text,
    retry_count integer NOT NULL DEFAULT 0,
    first_failed_at timestamptz NOT NULL DEFAULT now(),
    last_failed_at timestamptz NOT NULL DEFAULT now(),
    resolution text,  -- null while the replica lacks the event
    resolved_at timestamptz,
    UNIQUE (table_name, queue, fingerprint)
);
CREATE INDEX ON cdc_metadata.quarantine (table_name, id) WHERE resolution IS NULL;
CREATE INDEX ON cdc_metadata.quarantine (resolved_at) WHERE resolved_at IS NOT NULL;

-- The planner's statistics hold sample values, which outlive a table's last row.
ALTER TABLE cdc_metadata.quarantine ALTER key SET STATISTICS 0, ALTER row_key SET STATISTICS 0,
    ALTER row_key_end SET STATISTICS 0, ALTER record SET STATISTICS 0, ALTER error SET STATISTICS 0,
    ALTER stacktrace SET STATISTICS 0, ALTER fingerprint SET STATISTICS 0;
ALTER TABLE cdc_metadata.problems ALTER message SET STATISTICS 0;

-- A reader of history needs this one function, and no right to any table here.
GRANT USAGE ON SCHEMA cdc_metadata TO PUBLIC;
CREATE FUNCTION cdc_metadata.history_covers(source text, instant timestamptz) RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    unknown tstzmultirange := (
        SELECT history_unknown FROM cdc_metadata.tables WHERE table_name = source
    );
BEGIN
    IF unknown @> instant THEN
        RAISE EXCEPTION 'The history of % does not cover %', source, instant USING
            HINT = format('It was off, has expired, was lost or is being filled for %s.', unknown);
    END IF;
    RETURN true;
END
$$;

-- In two steps, because an interval is multiplied in floating point.
CREATE FUNCTION cdc_metadata.to_timestamptz(microseconds bigint) RETURNS timestamptz
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (
    timestamp 'epoch' + microseconds / 86400000000 * interval '1 day'
    + microseconds % 86400000000 * interval '1 microsecond'
) AT TIME ZONE interval '0';  -- a zone's name would be looked up for each value

CREATE FUNCTION cdc_metadata.to_numeric(spelling text) RETURNS numeric
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN spelling IS NULL OR strpos(spelling, 'E') = 0 THEN spelling::numeric
    WHEN length(spelling) < 120000 AND spelling ~ 'E[+-]\d{1,4}$' THEN spelling::numeric
    ELSE 'NaN'
END;

CREATE FUNCTION cdc_metadata.to_interval(duration text) RETURNS interval
LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN (
    SELECT make_interval(months => (p[1] || p[2])::numeric::integer)
        + make_interval(days => (p[1] || p[3])::numeric::integer)
        + (div((p[1] || p[4])::numeric, 1000) || ' microseconds')::interval
    FROM regexp_match(duration, '^(-?)(\d+)mo(\d+)d(\d+)ns$') AS p
);

CREATE FUNCTION cdc_metadata.to_duration(span interval) RETURNS text
LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN (
    SELECT format(
        '%s%smo%sd%sns', CASE WHEN least(months, days, micros) < 0 THEN '-' END,
        abs(months), abs(days), abs(micros) * 1000
    )
    FROM (
        SELECT extract(year FROM span) * 12 + extract(month FROM span) AS months,
            extract(day FROM span) AS days,
            extract(hour FROM span) * 3600000000 + extract(minute FROM span) * 60000000
            + extract(microseconds FROM span) AS micros
    ) AS parts
);

-- Non-frozen collections and UDTs. A column's state maps each element's id to the element, or is
-- null when it has none. `messina.model.elements` describes elements and changes.

CREATE FUNCTION cdc_metadata.elements_as_array(state jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN (SELECT jsonb_agg(value -> 'v' ORDER BY key COLLATE "C") FROM jsonb_each(state));

CREATE FUNCTION cdc_metadata.elements_as_object(state jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN (SELECT jsonb_object_agg(value ->> 'k', value -> 'v') FROM jsonb_each(state));

CREATE FUNCTION cdc_metadata.element_expiries(state jsonb) RETURNS bigint[]
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN ARRAY(SELECT (value ->> 'x')::bigint FROM jsonb_each(state) WHERE value ? 'x');

CREATE FUNCTION cdc_metadata.apply_elements(state jsonb, change jsonb, moment bigint)
RETURNS jsonb LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
BEGIN
    IF change ? 'observed' THEN
        -- SELECT hides expiries and a list's ids, so keep what the log told where it still holds.
        state := cdc_metadata.apply_elements(state, NULL, moment);
        IF EXISTS (SELECT FROM jsonb_object_keys(change -> 'put') AS id WHERE id LIKE '%~%')
            AND cdc_metadata.elements_as_array(state)::text
                = cdc_metadata.elements_as_array(change -> 'put')::text
        THEN
            RETURN state;
        END IF;
        SELECT jsonb_object_agg(key, CASE
            WHEN (state -> key -> 'v')::text = (value -> 'v')::text THEN state -> key ELSE value
        END) INTO state FROM jsonb_each(change -> 'put');
    ELSIF change ? 'clear' OR state IS NULL THEN
        state := change -> 'put';
    ELSIF change IS NOT NULL THEN
        state := state || (change -> 'put');
    END IF;
    RETURN (
        SELECT jsonb_object_agg(key, value) FROM jsonb_each(state)
        WHERE value <> 'null' AND coalesce((value ->> 'x')::bigint > moment, true)
    );
END
$$;

CREATE AGGREGATE cdc_metadata.fold_elements(change jsonb, moment bigint) (
    SFUNC = cdc_metadata.apply_elements, STYPE = jsonb
);

-- Two changes with one timestamp. A removal wins; between two values, only the source can say.
CREATE FUNCTION cdc_metadata.tie_elements(a jsonb, b jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN CASE
    WHEN a ? 'observed' AND b ? 'clear' AND NOT b ? 'observed' THEN b
    WHEN b ? 'observed' AND a ? 'clear' AND NOT a ? 'observed' THEN a
    ELSE a || b || (
        SELECT jsonb_build_object('put', coalesce(jsonb_object_agg(key, CASE
                WHEN 'null' IN (x.value, y.value) THEN 'null' ELSE greatest(x.value, y.value)
            END), '{}'))
            || CASE
                WHEN bool_or((x.value -> 'v')::text <> (y.value -> 'v')::text)
                    OR (a ? 'observed') <> (b ? 'observed')
                THEN '{"conflict": true}'::jsonb ELSE '{}'
            END
        FROM jsonb_each(a -> 'put') AS x FULL JOIN jsonb_each(b -> 'put') AS y USING (key)
    )
END;

CREATE AGGREGATE cdc_metadata.merge_elements(change jsonb) (
    SFUNC = cdc_metadata.tie_elements, STYPE = jsonb
);
