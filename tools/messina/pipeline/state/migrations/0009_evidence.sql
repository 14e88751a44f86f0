ALTER TABLE cdc_metadata.tables
    -- When the first backfill ended. Until then a row could change before it had been read.
    ADD known_from timestamptz,
    ADD followed boolean NOT NULL DEFAULT true,  -- false once it has left the list
    ADD usual_lag interval NOT NULL DEFAULT '5 s';

-- A gap is evidence, and outlives its table.
ALTER TABLE cdc_metadata.gaps DROP CONSTRAINT gaps_table_name_fkey;

-- docs/bookkeeping.md describes the columns.
CREATE VIEW cdc_metadata.unknown_times (table_name, span, cause) AS
SELECT table_name, tstzrange(NULL, known_from), CASE WHEN known_from IS NULL
    THEN 'its first backfill has not ended' ELSE 'that is before its first backfill ended' END
FROM cdc_metadata.tables
UNION ALL
SELECT table_name, unnest(history_unknown), 'it was off, has expired, was lost or is being filled'
FROM cdc_metadata.tables
UNION ALL
SELECT table_name,
    tstzrange(began_at, CASE WHEN closed_at IS NOT NULL THEN greatest(closed_at, ended_at) END),
    'it has a gap: ' || cause
FROM cdc_metadata.gaps
UNION ALL
SELECT table_name,
    tstzrange(min(coalesce(cdc_metadata.to_timestamptz(written_at), first_failed_at)), NULL),
    'it lacks an event that is set aside'
FROM cdc_metadata.quarantine WHERE resolution IS NULL GROUP BY table_name;

CREATE OR REPLACE VIEW cdc_metadata.table_list AS
SELECT table_name,
    format('%I.%I', VARIADIC stage_table) AS stage_table,
    format('%I.%I', VARIADIC replica_table) AS replica_table,
    format('%I.%I', VARIADIC history_table) AS history_table,
    keeps_history AS history,
    make_interval(days => (history_retention / 86400)::integer, secs => history_retention % 86400)
        AS history_retention,
    (
        SELECT range_agg(span) FROM cdc_metadata.unknown_times AS unknown
        WHERE unknown.table_name = tables.table_name
    ) AS history_unknown,
    cdc_metadata.to_timestamptz(watermark) AS watermark
FROM cdc_metadata.tables;

CREATE OR REPLACE FUNCTION cdc_metadata.history_covers(source text, instant timestamptz)
RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    state record;
    unknown record;
    why text;
BEGIN
    SELECT cdc_metadata.to_timestamptz(watermark) AS watermark, followed, usual_lag,
        paused_at IS NOT NULL AS paused, coalesce(blocked, drift) IS NOT NULL AS blocked
    INTO state FROM cdc_metadata.tables WHERE table_name = source;
    IF NOT FOUND THEN
        RAISE EXCEPTION 'The history of % does not cover %: it is not replicated', source, instant;
    END IF;
    SELECT span, cause INTO unknown FROM cdc_metadata.unknown_times
    WHERE table_name = source AND span @> instant LIMIT 1;
    IF FOUND THEN
        RAISE EXCEPTION 'The history of % does not cover %: %', source, instant, unknown.cause
        USING HINT = format('Ask for a time outside %s.', unknown.span);
    END IF;
    why := CASE
        WHEN instant < state.watermark THEN NULL
        WHEN NOT state.followed THEN 'it is no longer in messina_tables'
        WHEN state.paused THEN 'it is paused'
        WHEN state.blocked THEN 'it is blocked'
        -- Whoever asks for now() wants the newest state, and cannot mean writes still on their way.
        WHEN instant NOT BETWEEN now() AND clock_timestamp() THEN 'that is past its watermark'
        WHEN instant - state.usual_lag - interval '1 minute' < state.watermark THEN NULL
        ELSE 'its replica is behind'
    END;
    IF why IS NOT NULL THEN
        RAISE EXCEPTION 'The history of % does not cover %: %', source, instant, why
        USING HINT = coalesce('Ask for a time before ' || state.watermark || '. ', '')
            || 'On a healthy table, `messina wait` moves the watermark past the present.';
    END IF;
    RETURN true;
END
$$;

-- For a history from before a change of primary key, of which nothing more is ever learnt.
CREATE FUNCTION cdc_metadata.kept_history_covers(known tstzmultirange, instant timestamptz)
RETURNS boolean LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    IF (known @> instant) IS NOT TRUE THEN
        RAISE EXCEPTION 'This history, from before a change of primary key, does not cover %',
            instant USING HINT = format('Ask for a time in %s.', known);
    END IF;
    RETURN true;
END
$$;

-- Null if the table has none of its own.
CREATE FUNCTION pg_temp.as_of_function(history text) RETURNS text LANGUAGE sql AS $$
    SELECT function FROM parse_ident(history) AS name,
        format('%I.%I(timestamptz)', name[1], name[2] || '_as_of') AS function
    WHERE (SELECT prorettype FROM pg_proc WHERE oid = to_regprocedure(function))
        = (SELECT reltype FROM pg_class WHERE oid = to_regclass(history))
$$;

-- As `messina.pipeline.schema.history_ddl` makes it.
CREATE FUNCTION pg_temp.remake_as_of(history text, covers text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF pg_temp.as_of_function(history) IS NOT NULL THEN
        EXECUTE format(
            'CREATE OR REPLACE FUNCTION %s RETURNS SETOF %s LANGUAGE sql STABLE PARALLEL SAFE AS %L',
            pg_temp.as_of_function(history), history, format(
                'SELECT * FROM (
                    (SELECT (NULL::%1$s).* WHERE NOT cdc_metadata.%2$s OFFSET 0)
                    UNION ALL SELECT * FROM %1$s
                ) AS versions
                WHERE cdc_metadata.%2$s AND NOT _deleted
                    AND _valid_from <= $1 AND (_valid_to IS NULL OR _valid_to > $1)',
                history, covers
            )
        );
    END IF;
END
$$;

-- Earlier releases left only traces of these times.
DO $$
DECLARE
    entry record;
    kept text;
    began timestamptz;
    ended timestamptz;
    is_staged boolean;
BEGIN
    FOR entry IN
        SELECT *, cdc_metadata.to_timestamptz(capture_from) AS captured_from,
            cdc_metadata.to_timestamptz(coalesce(watermark, capture_from)) AS complete_until,
            to_regclass(format('%I.%I', VARIADIC history_table)) AS history,
            to_regclass(format('%I.%I', VARIADIC stage_table)) AS stage
        FROM cdc_metadata.tables, LATERAL (
            SELECT bool_and(resync_at IS NULL) AS is_first, count(next_token) > 0 AS is_reading,
                -- Migration 7 gave older readings its own time.
                max(read_at) FILTER (WHERE read_at > (
                    SELECT applied_at FROM cdc_metadata.migrations WHERE version = 7
                )) AS read_at
            FROM cdc_metadata.backfill_ranges WHERE table_name = tables.table_name
        ) AS reading, LATERAL (
            SELECT max(logged_at) AS logged_at FROM cdc_metadata.event_log
            WHERE table_name = tables.table_name AND step = 'backfill'
        ) AS logged
    LOOP
        began := NULL;
        is_staged := false;
        IF entry.history IS NOT NULL AND entry.stage IS NOT NULL THEN
            -- A change of `capture` has moved capture_from. Without one, the versions before it
            -- are the first backfill's, which are too many to read under these locks.
            EXECUTE format(
                $q$SELECT min(_valid_from) FROM %1$s
                WHERE _valid_from < $1 AND _origin IN ('stream', 'compare') AND EXISTS (
                    SELECT FROM (
                        SELECT _origin FROM %1$s WHERE _valid_from < $1
                        ORDER BY _valid_from DESC LIMIT 1000
                    ) AS latest WHERE _origin <> 'backfill'
                )$q$, entry.history
            ) INTO began USING entry.captured_from;
            EXECUTE format(
                $q$SELECT EXISTS (SELECT FROM %s WHERE origin = 'backfill')$q$, entry.stage
            ) INTO is_staged;
        END IF;
        UPDATE cdc_metadata.tables SET known_from = CASE
            WHEN NOT entry.is_first THEN least(began, entry.captured_from)
            WHEN NOT (entry.is_reading OR is_staged)
                THEN greatest(entry.captured_from, entry.read_at, entry.logged_at)
        END WHERE table_name = entry.table_name;

        IF entry.resync_reason IN ('CDC was off', 'it was restored') AND entry.history IS NOT NULL
        THEN
            EXECUTE format(
                $q$SELECT max(_valid_from) FROM %s
                WHERE _valid_from > $2 AND _valid_from < $1 AND _origin = 'stream'$q$, entry.history
            ) INTO began USING entry.resync_requested_at, entry.captured_from;
            INSERT INTO cdc_metadata.gaps VALUES (
                entry.table_name,
                least(greatest(began, entry.captured_from), entry.resync_requested_at),
                entry.resync_requested_at,
                entry.resync_reason,
                CASE WHEN NOT entry.is_reading
                    THEN greatest(entry.resync_requested_at, entry.read_at, entry.logged_at) END
            ) ON CONFLICT DO NOTHING;
        END IF;

        FOREACH kept IN ARRAY entry.kept_tables LOOP
            CONTINUE WHEN pg_temp.as_of_function(kept) IS NULL;
            EXECUTE format(
                $q$SELECT min(_valid_from) FILTER (WHERE _origin <> 'backfill'), max(_valid_to)
                FROM %s$q$, kept
            ) INTO began, ended;
            PERFORM pg_temp.remake_as_of(kept, format(
                'kept_history_covers(%L, $1)',
                CASE WHEN began < ended THEN multirange(tstzrange(began, ended)) ELSE '{}' END
                - entry.history_unknown - coalesce((
                    SELECT range_agg(tstzrange(began_at, greatest(closed_at, ended_at)))
                    FROM cdc_metadata.gaps WHERE table_name = entry.table_name
                ), '{}')
            ));
        END LOOP;

        PERFORM pg_temp.remake_as_of(relation, format('history_covers(%L, $1)', entry.table_name))
        FROM (
            SELECT DISTINCT relation FROM cdc_metadata.layer_columns
            WHERE table_name = entry.table_name AND layer = 'history'
        ) AS histories;
    END LOOP;
END
$$;
DROP FUNCTION pg_temp.as_of_function, pg_temp.remake_as_of;

-- `messina.pipeline.state.seals` explains these two.
CREATE TABLE cdc_metadata.seals (
    table_name text PRIMARY KEY REFERENCES cdc_metadata.tables ON DELETE CASCADE,
    basis text NOT NULL DEFAULT 'unsealed',
    began_at bigint NOT NULL DEFAULT 0,  -- microseconds
    copies bigint NOT NULL DEFAULT 0,
    total numeric NOT NULL DEFAULT 0,
    key_id text NOT NULL DEFAULT '',
    signature text NOT NULL DEFAULT ''
);
INSERT INTO cdc_metadata.seals SELECT table_name FROM cdc_metadata.tables;

CREATE TABLE cdc_metadata.sealed_days (
    table_name text REFERENCES cdc_metadata.tables ON DELETE CASCADE,
    day integer,  -- since 1970, in UTC
    total numeric NOT NULL,
    PRIMARY KEY (table_name, day)
);

-- docs/bookkeeping.md describes the columns.
CREATE TABLE cdc_metadata.verifications (
    id text PRIMARY KEY,
    kind text NOT NULL,
    subject text NOT NULL,
    started_at timestamptz NOT NULL,
    ended_at timestamptz NOT NULL,
    operator text NOT NULL,
    host text NOT NULL,
    version text NOT NULL,
    verdict text NOT NULL,
    problems text[] NOT NULL
);
CREATE INDEX ON cdc_metadata.verifications (subject, started_at);
