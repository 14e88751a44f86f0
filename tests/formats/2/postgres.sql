SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA cdc_metadata;
CREATE SCHEMA ks;
CREATE SCHEMA ks_history;
CREATE SCHEMA ks_stage;
CREATE FUNCTION cdc_metadata.apply_elements(state jsonb, change jsonb, moment bigint) RETURNS jsonb
    LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
    AS $$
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
CREATE FUNCTION cdc_metadata.element_expiries(state jsonb) RETURNS bigint[]
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
    RETURN ARRAY(SELECT ((jsonb_each.value ->> 'x'::text))::bigint AS int8 FROM jsonb_each(element_expiries.state) jsonb_each(key, value) WHERE (jsonb_each.value ? 'x'::text));
CREATE FUNCTION cdc_metadata.elements_as_array(state jsonb) RETURNS jsonb
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
    RETURN (SELECT jsonb_agg((jsonb_each.value -> 'v'::text) ORDER BY (jsonb_each.key COLLATE "C")) AS jsonb_agg FROM jsonb_each(elements_as_array.state) jsonb_each(key, value));
CREATE FUNCTION cdc_metadata.elements_as_object(state jsonb) RETURNS jsonb
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
    RETURN (SELECT jsonb_object_agg((jsonb_each.value ->> 'k'::text), (jsonb_each.value -> 'v'::text)) AS jsonb_object_agg FROM jsonb_each(elements_as_object.state) jsonb_each(key, value));
CREATE FUNCTION cdc_metadata.history_covers(source text, instant timestamp with time zone) RETURNS boolean
    LANGUAGE plpgsql STABLE SECURITY DEFINER PARALLEL SAFE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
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
CREATE FUNCTION cdc_metadata.incarnation() RETURNS text
    LANGUAGE sql STABLE
    AS $$
    SELECT extract(epoch FROM pg_postmaster_start_time())
        || '/' || to_regclass('cdc_metadata.tables')::oid
$$;
CREATE FUNCTION cdc_metadata.kept_history_covers(known tstzmultirange, instant timestamp with time zone) RETURNS boolean
    LANGUAGE plpgsql STABLE PARALLEL SAFE
    AS $$
BEGIN
    IF (known @> instant) IS NOT TRUE THEN
        RAISE EXCEPTION 'This history, from before a change of primary key, does not cover %',
            instant USING HINT = format('Ask for a time in %s.', known);
    END IF;
    RETURN true;
END
$$;
CREATE FUNCTION cdc_metadata.keyed_hash(content bytea) RETURNS bytea
    LANGUAGE sql STABLE PARALLEL SAFE
    RETURN sha256((decode(current_setting('messina.hash_key'::text), 'hex'::text) || sha256(content)));
CREATE FUNCTION cdc_metadata.local_now() RETURNS timestamp without time zone
    LANGUAGE sql STABLE
    RETURN (now() AT TIME ZONE (SELECT pg_settings.reset_val FROM pg_settings WHERE (pg_settings.name = 'TimeZone'::text)));
CREATE FUNCTION cdc_metadata.tie_elements(a jsonb, b jsonb) RETURNS jsonb
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
    RETURN CASE WHEN ((a ? 'observed'::text) AND (b ? 'clear'::text) AND (NOT (b ? 'observed'::text))) THEN b WHEN ((b ? 'observed'::text) AND (a ? 'clear'::text) AND (NOT (a ? 'observed'::text))) THEN a ELSE ((a || b) || (SELECT (jsonb_build_object('put', COALESCE(jsonb_object_agg(key, CASE WHEN (('null'::jsonb = x.value) OR ('null'::jsonb = y.value)) THEN 'null'::jsonb ELSE GREATEST(x.value, y.value) END), '{}'::jsonb)) || CASE WHEN (bool_or((((x.value -> 'v'::text))::text <> ((y.value -> 'v'::text))::text)) OR ((tie_elements.a ? 'observed'::text) <> (tie_elements.b ? 'observed'::text))) THEN '{"conflict": true}'::jsonb ELSE '{}'::jsonb END) FROM (jsonb_each((tie_elements.a -> 'put'::text)) x(key, value) FULL JOIN jsonb_each((tie_elements.b -> 'put'::text)) y(key, value) USING (key)))) END;
CREATE FUNCTION cdc_metadata.timeuuid_order(id uuid) RETURNS bytea
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN (decode(((('0'::text || substr((id)::text, 16, 3)) || substr((id)::text, 10, 4)) || substr((id)::text, 1, 8)), 'hex'::text) || int8send(((((('x'::text || substr((id)::text, 20, 4)) || substr((id)::text, 25)))::bit(64) # '1000000010000000100000001000000010000000100000001000000010000000'::"bit"))::bigint));
CREATE FUNCTION cdc_metadata.to_timestamptz(microseconds bigint) RETURNS timestamp with time zone
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN ((('1970-01-01 00:00:00'::timestamp without time zone + (((microseconds / '86400000000'::bigint))::double precision * '1 day'::interval)) + (((microseconds % '86400000000'::bigint))::double precision * '00:00:00.000001'::interval)) AT TIME ZONE '00:00:00'::interval);
CREATE FUNCTION cdc_metadata.timeuuid_time(id uuid) RETURNS timestamp with time zone
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN CASE WHEN (substr((id)::text, 15, 1) = '1'::text) THEN cdc_metadata.to_timestamptz(((((((('x'::text || substr((id)::text, 16, 3)) || substr((id)::text, 10, 4)) || substr((id)::text, 1, 8)))::bit(60))::bigint / 10) - '12219292800000000'::bigint)) ELSE NULL::timestamp with time zone END;
CREATE FUNCTION cdc_metadata.to_duration(span interval) RETURNS text
    LANGUAGE sql STABLE STRICT PARALLEL SAFE
    RETURN (SELECT format('%s%smo%sd%sns'::text, CASE WHEN (LEAST(parts.months, parts.days, parts.micros) < (0)::numeric) THEN '-'::text ELSE NULL::text END, abs(parts.months), abs(parts.days), (abs(parts.micros) * (1000)::numeric)) AS format FROM (SELECT ((EXTRACT(year FROM to_duration.span) * (12)::numeric) + EXTRACT(month FROM to_duration.span)) AS months, EXTRACT(day FROM to_duration.span) AS days, (((EXTRACT(hour FROM to_duration.span) * ('3600000000'::bigint)::numeric) + (EXTRACT(minute FROM to_duration.span) * (60000000)::numeric)) + EXTRACT(microseconds FROM to_duration.span)) AS micros) parts);
CREATE FUNCTION cdc_metadata.to_interval(duration text) RETURNS interval
    LANGUAGE sql STABLE STRICT PARALLEL SAFE
    RETURN (SELECT ((make_interval(months => (((p.p[1] || p.p[2]))::numeric)::integer) + make_interval(days => (((p.p[1] || p.p[3]))::numeric)::integer)) + ((div(((p.p[1] || p.p[4]))::numeric, (1000)::numeric) || ' microseconds'::text))::interval) FROM regexp_match(to_interval.duration, '^(-?)(\d+)mo(\d+)d(\d+)ns$'::text) p(p));
CREATE FUNCTION cdc_metadata.to_numeric(spelling text) RETURNS numeric
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN CASE WHEN ((spelling IS NULL) OR (strpos(spelling, 'E'::text) = 0)) THEN (spelling)::numeric WHEN ((length(spelling) < 120000) AND (spelling ~ 'E[+-]\d{1,4}$'::text)) THEN (spelling)::numeric ELSE 'NaN'::numeric END;
CREATE FUNCTION ks.t_changes(timestamp with time zone) RETURNS TABLE(p integer, c bigint, _cursor timestamp with time zone)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
        SELECT changed.*, (SELECT entry.changed_at FROM cdc_metadata.tables AS entry WHERE entry.table_name = 'ks.t') FROM (
            SELECT DISTINCT listed.key_0, listed.key_1
            FROM "ks_stage"."t$changes" AS listed
            WHERE (SELECT $1 >= entry.changes_from FROM cdc_metadata.tables AS entry WHERE entry.table_name = 'ks.t') AND listed.batch_id = ANY (ARRAY(
                SELECT entry.batch_id FROM cdc_metadata.changing_batches AS entry
                WHERE entry.table_name = 'ks.t' AND entry.changed_at > $1
            ))
            UNION ALL
            SELECT replica."p", replica."c"
            FROM "ks"."t" AS replica WHERE (SELECT $1 >= entry.changes_from FROM cdc_metadata.tables AS entry WHERE entry.table_name = 'ks.t') IS NOT TRUE
        ) AS changed$_$;
COMMENT ON FUNCTION ks.t_changes(timestamp with time zone) IS 'Messina keeps this list of the rows that changed after a cursor.';
CREATE FUNCTION ks.t_static_changes(timestamp with time zone) RETURNS TABLE(p integer, _cursor timestamp with time zone)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
        SELECT changed.*, (SELECT entry.changed_at FROM cdc_metadata.tables AS entry WHERE entry.table_name = 'ks.t') FROM (
            SELECT DISTINCT listed.key_0
            FROM "ks_stage"."t_static$changes" AS listed
            WHERE (SELECT $1 >= entry.changes_from FROM cdc_metadata.tables AS entry WHERE entry.table_name = 'ks.t') AND listed.batch_id = ANY (ARRAY(
                SELECT entry.batch_id FROM cdc_metadata.changing_batches AS entry
                WHERE entry.table_name = 'ks.t' AND entry.changed_at > $1
            ))
            UNION ALL
            SELECT replica."p"
            FROM "ks"."t_static" AS replica WHERE (SELECT $1 >= entry.changes_from FROM cdc_metadata.tables AS entry WHERE entry.table_name = 'ks.t') IS NOT TRUE
        ) AS changed$_$;
COMMENT ON FUNCTION ks.t_static_changes(timestamp with time zone) IS 'Messina keeps this list of the rows that changed after a cursor.';
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE ks_history.t (
    p integer NOT NULL,
    c bigint NOT NULL,
    amount numeric,
    note text,
    tags jsonb,
    _exact jsonb,
    _valid_from timestamp with time zone NOT NULL,
    _valid_to timestamp with time zone,
    _deleted boolean NOT NULL,
    _correlation_id uuid,
    _origin text NOT NULL,
    CONSTRAINT t_check CHECK ((_valid_from < _valid_to))
);
CREATE FUNCTION ks_history.t_as_of(timestamp with time zone) RETURNS SETOF ks_history.t
    LANGUAGE sql STABLE PARALLEL SAFE
    AS $_$
        SELECT * FROM (
            (SELECT (NULL::"ks_history"."t").* WHERE NOT cdc_metadata.history_covers('ks.t', $1) OFFSET 0)
            UNION ALL SELECT * FROM "ks_history"."t"
        ) AS versions
        WHERE cdc_metadata.history_covers('ks.t', $1) AND NOT _deleted
            AND _valid_from <= $1 AND (_valid_to IS NULL OR _valid_to > $1)$_$;
CREATE TABLE ks_history.t_static (
    p integer NOT NULL,
    owner text,
    _exact jsonb,
    _valid_from timestamp with time zone NOT NULL,
    _valid_to timestamp with time zone,
    _deleted boolean NOT NULL,
    _correlation_id uuid,
    _origin text NOT NULL,
    CONSTRAINT t_static_check CHECK ((_valid_from < _valid_to))
);
CREATE FUNCTION ks_history.t_static_as_of(timestamp with time zone) RETURNS SETOF ks_history.t_static
    LANGUAGE sql STABLE PARALLEL SAFE
    AS $_$
        SELECT * FROM (
            (SELECT (NULL::"ks_history"."t_static").* WHERE NOT cdc_metadata.history_covers('ks.t', $1) OFFSET 0)
            UNION ALL SELECT * FROM "ks_history"."t_static"
        ) AS versions
        WHERE cdc_metadata.history_covers('ks.t', $1) AND NOT _deleted
            AND _valid_from <= $1 AND (_valid_to IS NULL OR _valid_to > $1)$_$;
CREATE AGGREGATE cdc_metadata.fold_elements(change jsonb, moment bigint) (
    SFUNC = cdc_metadata.apply_elements,
    STYPE = jsonb
);
CREATE AGGREGATE cdc_metadata.merge_elements(change jsonb) (
    SFUNC = cdc_metadata.tie_elements,
    STYPE = jsonb
);
CREATE TABLE cdc_metadata.awaited_columns (
    table_name text NOT NULL,
    column_name text NOT NULL,
    kind text NOT NULL,
    cql_type jsonb NOT NULL,
    last_dropped bigint NOT NULL
);
CREATE TABLE cdc_metadata.backfill_ranges (
    table_name text NOT NULL,
    first_token bigint NOT NULL,
    last_token bigint NOT NULL,
    next_token bigint,
    resync_at bigint,
    rows_read bigint DEFAULT 0 NOT NULL,
    read_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE SEQUENCE cdc_metadata.batch_ids
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE cdc_metadata.changing_batches (
    table_name text NOT NULL,
    changed_at timestamp with time zone NOT NULL,
    batch_id bigint NOT NULL
);
CREATE TABLE cdc_metadata.layer_columns (
    table_name text NOT NULL,
    layer text NOT NULL,
    relation text NOT NULL,
    column_name text NOT NULL,
    ordinal integer NOT NULL,
    sql_type text NOT NULL,
    key_position integer
);
CREATE VIEW cdc_metadata.column_list AS
 SELECT layer_columns.table_name,
    layer_columns.layer,
    layer_columns.relation,
    layer_columns.column_name,
    layer_columns.ordinal,
    layer_columns.sql_type,
    layer_columns.key_position,
    ARRAY( SELECT (index.relname)::text AS relname
           FROM ((pg_index
             JOIN pg_class index ON ((index.oid = pg_index.indexrelid)))
             JOIN pg_attribute ON (((pg_attribute.attrelid = pg_index.indrelid) AND (pg_attribute.attnum = ANY ((pg_index.indkey)::smallint[])))))
          WHERE ((pg_index.indrelid = (to_regclass(layer_columns.relation))::oid) AND (pg_attribute.attname = layer_columns.column_name))
          ORDER BY ((index.relname)::text)) AS indexes
   FROM cdc_metadata.layer_columns;
CREATE TABLE cdc_metadata.columns (
    table_name text NOT NULL,
    column_name text NOT NULL,
    ordinal integer NOT NULL,
    kind text NOT NULL,
    descending boolean NOT NULL,
    cql_type jsonb NOT NULL,
    last_dropped bigint NOT NULL,
    dropped_at timestamp with time zone
);
CREATE TABLE cdc_metadata.diagnostic_log (
    id bigint NOT NULL,
    logged_at timestamp with time zone NOT NULL,
    level text NOT NULL,
    host text NOT NULL,
    logger text NOT NULL,
    table_name text,
    batch_id bigint,
    message text NOT NULL
);
ALTER TABLE ONLY cdc_metadata.diagnostic_log ALTER COLUMN message SET STATISTICS 0;
ALTER TABLE cdc_metadata.diagnostic_log ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME cdc_metadata.diagnostic_log_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE cdc_metadata.erased_keys (
    table_name text NOT NULL,
    erasure text NOT NULL,
    partition bytea NOT NULL,
    digest bytea NOT NULL,
    length integer NOT NULL,
    record_key_digest bytea NOT NULL,
    masked_token bigint NOT NULL,
    erased_through bigint NOT NULL,
    was_found boolean NOT NULL
);
CREATE TABLE cdc_metadata.erasures (
    table_name text NOT NULL,
    id text NOT NULL,
    erased_at timestamp with time zone NOT NULL,
    operator text NOT NULL,
    host text NOT NULL,
    reason text NOT NULL,
    key_id bytea NOT NULL,
    column_name text,
    dropped_at bigint
);
CREATE TABLE cdc_metadata.event_log (
    batch_id bigint NOT NULL,
    table_name text NOT NULL,
    step text NOT NULL,
    logged_at timestamp with time zone DEFAULT now() NOT NULL,
    rows bigint NOT NULL,
    seconds real NOT NULL,
    details jsonb
);
CREATE TABLE cdc_metadata.evidence (
    id text NOT NULL,
    kind text NOT NULL,
    subject text NOT NULL,
    result text NOT NULL,
    started_at timestamp with time zone NOT NULL,
    ended_at timestamp with time zone,
    operator text NOT NULL,
    host text NOT NULL,
    version text NOT NULL,
    details json NOT NULL
);
CREATE TABLE cdc_metadata.gaps (
    table_name text NOT NULL,
    began_at timestamp with time zone NOT NULL,
    ended_at timestamp with time zone NOT NULL,
    cause text NOT NULL,
    closed_at timestamp with time zone
);
CREATE TABLE cdc_metadata.quarantine (
    id bigint NOT NULL,
    table_name text NOT NULL,
    queue text NOT NULL,
    fingerprint text NOT NULL,
    correlation_id text,
    original_topic text,
    kafka_partition bigint,
    kafka_offset bigint,
    key text,
    row_key bytea,
    row_key_end bytea,
    written_at bigint,
    event json,
    record bytea,
    exception_class text NOT NULL,
    error text NOT NULL,
    stacktrace text,
    retry_count integer DEFAULT 0 NOT NULL,
    first_failed_at timestamp with time zone DEFAULT now() NOT NULL,
    last_failed_at timestamp with time zone DEFAULT now() NOT NULL,
    resolution text,
    resolved_at timestamp with time zone
);
ALTER TABLE ONLY cdc_metadata.quarantine ALTER COLUMN fingerprint SET STATISTICS 0;
ALTER TABLE ONLY cdc_metadata.quarantine ALTER COLUMN key SET STATISTICS 0;
ALTER TABLE ONLY cdc_metadata.quarantine ALTER COLUMN row_key SET STATISTICS 0;
ALTER TABLE ONLY cdc_metadata.quarantine ALTER COLUMN row_key_end SET STATISTICS 0;
ALTER TABLE ONLY cdc_metadata.quarantine ALTER COLUMN record SET STATISTICS 0;
ALTER TABLE ONLY cdc_metadata.quarantine ALTER COLUMN error SET STATISTICS 0;
ALTER TABLE ONLY cdc_metadata.quarantine ALTER COLUMN stacktrace SET STATISTICS 0;
CREATE TABLE cdc_metadata.tables (
    table_name text NOT NULL,
    source_id uuid NOT NULL,
    revision integer DEFAULT 0 NOT NULL,
    replica_table text[] NOT NULL,
    history_table text[] NOT NULL,
    stage_table text[] NOT NULL,
    kept_tables text[] DEFAULT '{}'::text[] NOT NULL,
    keeps_history boolean DEFAULT true NOT NULL,
    history_retention bigint,
    history_unknown tstzmultirange DEFAULT '{}'::tstzmultirange NOT NULL,
    versions bigint DEFAULT 0 NOT NULL,
    recent_events real DEFAULT 0 NOT NULL,
    recent_updates real DEFAULT 0 NOT NULL,
    migrated boolean DEFAULT false NOT NULL,
    drift text,
    capture_from bigint NOT NULL,
    watermark bigint,
    horizon bigint DEFAULT 0 NOT NULL,
    offsets_seen jsonb DEFAULT '{}'::jsonb NOT NULL,
    offsets_complete jsonb DEFAULT '{}'::jsonb NOT NULL,
    offsets_at_watermark jsonb DEFAULT '{}'::jsonb NOT NULL,
    topic_version integer DEFAULT 1 NOT NULL,
    allowed_columns text[],
    excluded_columns text[] DEFAULT '{}'::text[] NOT NULL,
    required_columns text[] DEFAULT '{}'::text[] NOT NULL,
    left_out jsonb DEFAULT '{}'::jsonb NOT NULL,
    log_ttl integer DEFAULT 0 NOT NULL,
    truncations bigint[] DEFAULT '{}'::bigint[] NOT NULL,
    paused_at timestamp with time zone,
    blocked text,
    blocked_slices jsonb DEFAULT '{}'::jsonb NOT NULL,
    diverted_until bigint,
    resync_requested_at timestamp with time zone,
    resync_reason text,
    incarnation text DEFAULT cdc_metadata.incarnation() NOT NULL,
    topic_id text,
    events_promoted bigint DEFAULT 0 NOT NULL,
    audited_until bigint DEFAULT 0 NOT NULL,
    fully_audited_until bigint DEFAULT 0 NOT NULL,
    audit_asked_until bigint DEFAULT 0 NOT NULL,
    full_audit_asked_until bigint DEFAULT 0 NOT NULL,
    unlogged_at bigint DEFAULT 0 NOT NULL,
    known_from timestamp with time zone,
    followed boolean DEFAULT true NOT NULL,
    usual_lag interval DEFAULT '00:00:05'::interval NOT NULL,
    has_own_log boolean DEFAULT false NOT NULL,
    readers text[] DEFAULT '{}'::text[] NOT NULL,
    changed_at timestamp with time zone DEFAULT now() NOT NULL,
    changes_from timestamp with time zone DEFAULT now() NOT NULL,
    forgotten_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE VIEW cdc_metadata.freshness WITH (security_barrier='true') AS
 SELECT tables.table_name,
    format('%I.%I'::text, VARIADIC tables.replica_table) AS replica_table,
        CASE
            WHEN (NOT tables.followed) THEN 'stopped'::text
            WHEN (tables.paused_at IS NOT NULL) THEN 'paused'::text
            WHEN (COALESCE(tables.blocked, tables.drift) IS NOT NULL) THEN 'blocked'::text
            WHEN ((tables.known_from IS NULL) OR (EXISTS ( SELECT
               FROM cdc_metadata.backfill_ranges ranges
              WHERE ((ranges.table_name = tables.table_name) AND (ranges.next_token IS NOT NULL))))) THEN 'backfilling'::text
            ELSE 'following'::text
        END AS state,
    known.complete_until,
    (statement_timestamp() - known.complete_until) AS lag,
    ( SELECT count(*) AS count
           FROM cdc_metadata.quarantine
          WHERE ((quarantine.table_name = tables.table_name) AND (quarantine.resolution IS NULL))) AS set_aside,
    tables.forgotten_at
   FROM cdc_metadata.tables,
    LATERAL ( SELECT
                CASE
                    WHEN (tables.known_from IS NOT NULL) THEN LEAST(cdc_metadata.to_timestamptz(COALESCE(tables.watermark, tables.capture_from)), ( SELECT min(gaps.began_at) AS min
                       FROM cdc_metadata.gaps
                      WHERE ((gaps.table_name = tables.table_name) AND (gaps.closed_at IS NULL))))
                    ELSE NULL::timestamp with time zone
                END AS complete_until) known
  WHERE (EXISTS ( SELECT
           FROM (pg_class
             JOIN pg_namespace ON ((pg_namespace.oid = pg_class.relnamespace)))
          WHERE ((pg_namespace.nspname = (tables.replica_table[1])::name) AND (pg_class.relname = (tables.replica_table[2])::name) AND has_any_column_privilege(pg_class.oid, 'SELECT'::text))));
CREATE TABLE cdc_metadata.load_days (
    table_name text NOT NULL,
    day date NOT NULL,
    rows bigint NOT NULL,
    changed bigint NOT NULL,
    loaded_at timestamp with time zone NOT NULL
);
CREATE TABLE cdc_metadata.loads (
    table_name text NOT NULL,
    requested_at bigint DEFAULT 0 NOT NULL,
    counts_accepted_at bigint,
    started_at bigint DEFAULT 0 NOT NULL,
    observed_at bigint DEFAULT 0 NOT NULL,
    unfinished boolean DEFAULT false NOT NULL,
    staged_through bigint,
    window_column text,
    rows bigint
);
CREATE TABLE cdc_metadata.migrations (
    version integer NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE cdc_metadata.problems (
    table_name text NOT NULL,
    job text NOT NULL,
    message text NOT NULL,
    since timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE ONLY cdc_metadata.problems ALTER COLUMN message SET STATISTICS 0;
ALTER TABLE cdc_metadata.quarantine ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME cdc_metadata.quarantine_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE cdc_metadata.reader_grants (
    reader text NOT NULL,
    privilege text NOT NULL,
    schema_name text NOT NULL
);
CREATE TABLE cdc_metadata.reconciliation_checkpoints (
    table_name character varying(255) NOT NULL,
    last_reconciled_key text NOT NULL,
    reconciliation_started_at timestamp without time zone NOT NULL,
    reconciliation_completed_at timestamp without time zone,
    total_rows_checked bigint DEFAULT 0,
    discrepancies_found integer DEFAULT 0,
    status character varying(20) NOT NULL,
    error_message text,
    source_table text,
    target text DEFAULT ''::text NOT NULL,
    run_id bigint,
    holder text,
    backend_pid integer,
    column_map jsonb,
    state jsonb,
    saved_at timestamp with time zone DEFAULT now() NOT NULL,
    last_completed_at timestamp with time zone,
    CONSTRAINT reconciliation_checkpoints_status_check CHECK (((status)::text = ANY ((ARRAY['running'::character varying, 'completed'::character varying, 'failed'::character varying])::text[])))
);
ALTER TABLE ONLY cdc_metadata.reconciliation_checkpoints ALTER COLUMN last_reconciled_key SET STATISTICS 0;
ALTER TABLE ONLY cdc_metadata.reconciliation_checkpoints ALTER COLUMN error_message SET STATISTICS 0;
ALTER TABLE ONLY cdc_metadata.reconciliation_checkpoints ALTER COLUMN state SET STATISTICS 0;
CREATE TABLE cdc_metadata.reconciliation_log (
    id bigint NOT NULL,
    table_name character varying(255) NOT NULL,
    primary_key_json jsonb NOT NULL,
    discrepancy_type character varying(50) NOT NULL,
    scylla_value_json jsonb,
    postgres_value_json jsonb,
    discovered_at timestamp without time zone DEFAULT CURRENT_TIMESTAMP NOT NULL,
    resolved boolean DEFAULT false NOT NULL,
    resolved_at timestamp without time zone,
    resolution_method character varying(100),
    target text DEFAULT ''::text NOT NULL,
    is_static boolean DEFAULT false NOT NULL,
    columns text[] DEFAULT '{}'::text[] NOT NULL,
    seen_run bigint,
    confirmed_run bigint,
    row_key bytea,
    framed_key bytea,
    key_layout text,
    evidence bytea,
    CONSTRAINT reconciliation_log_discrepancy_type_check CHECK (((discrepancy_type)::text = ANY ((ARRAY['missing'::character varying, 'mismatch'::character varying, 'extra'::character varying])::text[])))
);
ALTER TABLE ONLY cdc_metadata.reconciliation_log ALTER COLUMN primary_key_json SET STATISTICS 0;
ALTER TABLE ONLY cdc_metadata.reconciliation_log ALTER COLUMN scylla_value_json SET STATISTICS 0;
ALTER TABLE ONLY cdc_metadata.reconciliation_log ALTER COLUMN postgres_value_json SET STATISTICS 0;
ALTER TABLE ONLY cdc_metadata.reconciliation_log ALTER COLUMN row_key SET STATISTICS 0;
ALTER TABLE ONLY cdc_metadata.reconciliation_log ALTER COLUMN framed_key SET STATISTICS 0;
CREATE SEQUENCE cdc_metadata.reconciliation_log_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE cdc_metadata.reconciliation_log_id_seq OWNED BY cdc_metadata.reconciliation_log.id;
CREATE TABLE cdc_metadata.reconciliation_repairs (
    id bigint NOT NULL,
    reconciliation_log_id bigint,
    table_name character varying(255) NOT NULL,
    primary_key_json jsonb NOT NULL,
    repair_action character varying(50) NOT NULL,
    repair_query text,
    executed_at timestamp without time zone DEFAULT CURRENT_TIMESTAMP NOT NULL,
    success boolean NOT NULL,
    error_message text,
    CONSTRAINT reconciliation_repairs_repair_action_check CHECK (((repair_action)::text = ANY ((ARRAY['insert'::character varying, 'update'::character varying, 'delete'::character varying, 'skip'::character varying])::text[])))
);
ALTER TABLE ONLY cdc_metadata.reconciliation_repairs ALTER COLUMN primary_key_json SET STATISTICS 0;
ALTER TABLE ONLY cdc_metadata.reconciliation_repairs ALTER COLUMN repair_query SET STATISTICS 0;
ALTER TABLE ONLY cdc_metadata.reconciliation_repairs ALTER COLUMN error_message SET STATISTICS 0;
CREATE SEQUENCE cdc_metadata.reconciliation_repairs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE cdc_metadata.reconciliation_repairs_id_seq OWNED BY cdc_metadata.reconciliation_repairs.id;
CREATE TABLE cdc_metadata.reconciliation_suspects (
    run_id bigint NOT NULL,
    is_static boolean NOT NULL,
    digest bytea GENERATED ALWAYS AS (sha256(row_key)) STORED NOT NULL,
    table_name text NOT NULL,
    row_key bytea NOT NULL,
    framed_key bytea NOT NULL
);
ALTER TABLE ONLY cdc_metadata.reconciliation_suspects ALTER COLUMN row_key SET STATISTICS 0;
ALTER TABLE ONLY cdc_metadata.reconciliation_suspects ALTER COLUMN framed_key SET STATISTICS 0;
CREATE TABLE cdc_metadata.sealed_days (
    table_name text NOT NULL,
    day integer NOT NULL,
    total numeric NOT NULL
);
CREATE TABLE cdc_metadata.seals (
    table_name text NOT NULL,
    basis text DEFAULT 'unsealed'::text NOT NULL,
    began_at bigint DEFAULT 0 NOT NULL,
    copies bigint DEFAULT 0 NOT NULL,
    total numeric DEFAULT 0 NOT NULL,
    key_id text DEFAULT ''::text NOT NULL,
    signature text DEFAULT ''::text NOT NULL
);
CREATE VIEW cdc_metadata.unknown_times AS
 SELECT tables.table_name,
    tstzrange(NULL::timestamp with time zone, tables.known_from) AS span,
        CASE
            WHEN (tables.known_from IS NULL) THEN 'its first backfill has not ended'::text
            ELSE 'that is before its first backfill ended'::text
        END AS cause
   FROM cdc_metadata.tables
UNION ALL
 SELECT tables.table_name,
    unnest(tables.history_unknown) AS span,
    'it was off, has expired, was lost or is being filled'::text AS cause
   FROM cdc_metadata.tables
UNION ALL
 SELECT gaps.table_name,
    tstzrange(gaps.began_at,
        CASE
            WHEN (gaps.closed_at IS NOT NULL) THEN GREATEST(gaps.closed_at, gaps.ended_at)
            ELSE NULL::timestamp with time zone
        END) AS span,
    ('it has a gap: '::text || gaps.cause) AS cause
   FROM cdc_metadata.gaps
UNION ALL
 SELECT quarantine.table_name,
    tstzrange(min(COALESCE(cdc_metadata.to_timestamptz(quarantine.written_at), quarantine.first_failed_at)), NULL::timestamp with time zone) AS span,
    'it lacks an event that is set aside'::text AS cause
   FROM cdc_metadata.quarantine
  WHERE (quarantine.resolution IS NULL)
  GROUP BY quarantine.table_name;
CREATE VIEW cdc_metadata.table_list AS
 SELECT tables.table_name,
    format('%I.%I'::text, VARIADIC tables.stage_table) AS stage_table,
    format('%I.%I'::text, VARIADIC tables.replica_table) AS replica_table,
    format('%I.%I'::text, VARIADIC tables.history_table) AS history_table,
    tables.keeps_history AS history,
    make_interval(days => ((tables.history_retention / 86400))::integer, secs => ((tables.history_retention % (86400)::bigint))::double precision) AS history_retention,
    ( SELECT range_agg(unknown.span) AS range_agg
           FROM cdc_metadata.unknown_times unknown
          WHERE (unknown.table_name = tables.table_name)) AS history_unknown,
    cdc_metadata.to_timestamptz(tables.watermark) AS watermark
   FROM cdc_metadata.tables;
CREATE TABLE cdc_metadata.undo_writes (
    table_name text NOT NULL,
    ts bigint NOT NULL,
    row_digest bytea NOT NULL,
    undo text NOT NULL
);
CREATE TABLE cdc_metadata.undos (
    id text NOT NULL,
    table_name text NOT NULL,
    request text NOT NULL,
    operator text NOT NULL,
    host text NOT NULL,
    started_at timestamp with time zone DEFAULT now() NOT NULL,
    finished_at timestamp with time zone,
    writes_undone bigint,
    rows_written bigint,
    conflicts bigint
);
CREATE TABLE cdc_metadata.verifications (
    id text NOT NULL,
    kind text NOT NULL,
    subject text NOT NULL,
    started_at timestamp with time zone NOT NULL,
    ended_at timestamp with time zone NOT NULL,
    operator text NOT NULL,
    host text NOT NULL,
    version text NOT NULL,
    verdict text NOT NULL,
    problems text[] NOT NULL
);
CREATE TABLE ks.t (
    p integer NOT NULL,
    c bigint NOT NULL,
    amount numeric,
    note text,
    tags jsonb,
    _exact jsonb
);
CREATE TABLE ks.t_static (
    p integer NOT NULL,
    owner text,
    _exact jsonb
);
CREATE VIEW ks.t_with_static AS
 SELECT rows.p,
    rows.c,
    rows.amount,
    rows.note,
    statics.owner,
    rows.tags
   FROM (ks.t rows
     LEFT JOIN ks.t_static statics ON ((rows.p = statics.p)))
UNION ALL
 SELECT statics.p,
    NULL::bigint AS c,
    NULL::numeric AS amount,
    NULL::text AS note,
    statics.owner,
    NULL::jsonb AS tags
   FROM ks.t_static statics
  WHERE (NOT (EXISTS ( SELECT
           FROM ks.t rows
          WHERE (rows.p = statics.p))));
COMMENT ON VIEW ks.t_with_static IS 'Messina keeps this view of each row with its static columns.';
CREATE TABLE ks_stage.t (
    origin text DEFAULT 'stream'::text,
    correlation_id text,
    operation text,
    scope text,
    commit_timestamp bigint,
    captured_at bigint,
    format_version bigint,
    touched text[],
    hidden_value boolean,
    ttl bigint,
    elements text,
    clustering_range text,
    row_key bytea,
    row_key_end bytea,
    arrived_at bigint,
    kafka_topic text,
    kafka_partition bigint,
    kafka_offset bigint,
    primary_key_p bigint,
    primary_key_c bigint,
    after_amount text,
    after_note text,
    after_owner text,
    after_tags text
);
ALTER TABLE ONLY ks_stage.t ALTER COLUMN elements SET STATISTICS 0;
ALTER TABLE ONLY ks_stage.t ALTER COLUMN clustering_range SET STATISTICS 0;
ALTER TABLE ONLY ks_stage.t ALTER COLUMN row_key SET STATISTICS 0;
ALTER TABLE ONLY ks_stage.t ALTER COLUMN row_key_end SET STATISTICS 0;
ALTER TABLE ONLY ks_stage.t ALTER COLUMN primary_key_p SET STATISTICS 0;
ALTER TABLE ONLY ks_stage.t ALTER COLUMN primary_key_c SET STATISTICS 0;
ALTER TABLE ONLY ks_stage.t ALTER COLUMN after_amount SET STATISTICS 0;
ALTER TABLE ONLY ks_stage.t ALTER COLUMN after_note SET STATISTICS 0;
ALTER TABLE ONLY ks_stage.t ALTER COLUMN after_owner SET STATISTICS 0;
ALTER TABLE ONLY ks_stage.t ALTER COLUMN after_tags SET STATISTICS 0;
CREATE TABLE ks_stage."t$changes" (
    batch_id bigint NOT NULL,
    key_0 integer,
    key_1 bigint
);
ALTER TABLE ONLY ks_stage."t$changes" ALTER COLUMN key_0 SET STATISTICS 0;
ALTER TABLE ONLY ks_stage."t$changes" ALTER COLUMN key_1 SET STATISTICS 0;
CREATE TABLE ks_stage."t$deletes" (
    partition bytea,
    ts bigint,
    row_key bytea,
    row_key_end bytea,
    correlation_id uuid
);
ALTER TABLE ONLY ks_stage."t$deletes" ALTER COLUMN row_key SET STATISTICS 0;
ALTER TABLE ONLY ks_stage."t$deletes" ALTER COLUMN row_key_end SET STATISTICS 0;
CREATE TABLE ks_stage."t$expiries" (
    row_key bytea NOT NULL,
    due bigint NOT NULL
);
ALTER TABLE ONLY ks_stage."t$expiries" ALTER COLUMN row_key SET STATISTICS 0;
CREATE TABLE ks_stage."t$journal" (
    row_key bytea NOT NULL,
    ts bigint NOT NULL,
    prune_at bigint,
    correlation_id uuid,
    origin text,
    deleted boolean,
    alive boolean,
    primary_key_p bigint,
    primary_key_c bigint,
    "value_$marker" bigint,
    "touched_$marker" boolean,
    "expiry_$marker" bigint,
    "value_$seen" bigint,
    "touched_$seen" boolean,
    "expiry_$seen" bigint,
    value_amount text,
    touched_amount boolean,
    expiry_amount bigint,
    value_note text,
    touched_note boolean,
    expiry_note bigint,
    value_tags jsonb,
    change_tags jsonb
);
CREATE TABLE ks_stage."t$rechecks" (
    id bigint NOT NULL,
    due bigint NOT NULL,
    primary_key_p bigint,
    primary_key_c bigint
);
ALTER TABLE ONLY ks_stage."t$rechecks" ALTER COLUMN primary_key_p SET STATISTICS 0;
ALTER TABLE ONLY ks_stage."t$rechecks" ALTER COLUMN primary_key_c SET STATISTICS 0;
ALTER TABLE ks_stage."t$rechecks" ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME ks_stage."t$rechecks_id_seq"
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE ks_stage."t_static$changes" (
    batch_id bigint NOT NULL,
    key_0 integer
);
ALTER TABLE ONLY ks_stage."t_static$changes" ALTER COLUMN key_0 SET STATISTICS 0;
CREATE TABLE ks_stage."t_static$expiries" (
    row_key bytea NOT NULL,
    due bigint NOT NULL
);
ALTER TABLE ONLY ks_stage."t_static$expiries" ALTER COLUMN row_key SET STATISTICS 0;
CREATE TABLE ks_stage."t_static$journal" (
    row_key bytea NOT NULL,
    ts bigint NOT NULL,
    prune_at bigint,
    correlation_id uuid,
    origin text,
    deleted boolean,
    alive boolean,
    primary_key_p bigint,
    "value_$marker" bigint,
    "touched_$marker" boolean,
    "expiry_$marker" bigint,
    "value_$seen" bigint,
    "touched_$seen" boolean,
    "expiry_$seen" bigint,
    value_owner text,
    touched_owner boolean,
    expiry_owner bigint
);
CREATE TABLE ks_stage."t_static$rechecks" (
    id bigint NOT NULL,
    due bigint NOT NULL,
    primary_key_p bigint
);
ALTER TABLE ONLY ks_stage."t_static$rechecks" ALTER COLUMN primary_key_p SET STATISTICS 0;
ALTER TABLE ks_stage."t_static$rechecks" ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME ks_stage."t_static$rechecks_id_seq"
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
ALTER TABLE ONLY cdc_metadata.reconciliation_log ALTER COLUMN id SET DEFAULT nextval('cdc_metadata.reconciliation_log_id_seq'::regclass);
ALTER TABLE ONLY cdc_metadata.reconciliation_repairs ALTER COLUMN id SET DEFAULT nextval('cdc_metadata.reconciliation_repairs_id_seq'::regclass);
INSERT INTO cdc_metadata.backfill_ranges VALUES ('ks.t', -9223372036854775808, -8070450532247928833, NULL, NULL, 0, '2027-01-02 12:12:12.306878+00');
INSERT INTO cdc_metadata.backfill_ranges VALUES ('ks.t', -8070450532247928832, -6917529027641081857, NULL, NULL, 0, '2027-01-02 12:12:12.311985+00');
INSERT INTO cdc_metadata.backfill_ranges VALUES ('ks.t', -6917529027641081856, -5764607523034234881, NULL, NULL, 0, '2027-01-02 12:12:12.391634+00');
INSERT INTO cdc_metadata.backfill_ranges VALUES ('ks.t', -5764607523034234880, -4611686018427387905, NULL, NULL, 0, '2027-01-02 12:12:12.40376+00');
INSERT INTO cdc_metadata.backfill_ranges VALUES ('ks.t', -4611686018427387904, -3458764513820540929, NULL, NULL, 0, '2027-01-02 12:12:12.432386+00');
INSERT INTO cdc_metadata.backfill_ranges VALUES ('ks.t', -3458764513820540928, -2305843009213693953, NULL, NULL, 0, '2027-01-02 12:12:12.440506+00');
INSERT INTO cdc_metadata.backfill_ranges VALUES ('ks.t', -2305843009213693952, -1152921504606846977, NULL, NULL, 0, '2027-01-02 12:12:12.498183+00');
INSERT INTO cdc_metadata.backfill_ranges VALUES ('ks.t', -1152921504606846976, -1, NULL, NULL, 0, '2027-01-02 12:12:12.499177+00');
INSERT INTO cdc_metadata.backfill_ranges VALUES ('ks.t', 1152921504606846976, 2305843009213693951, NULL, NULL, 0, '2027-01-02 12:12:12.558541+00');
INSERT INTO cdc_metadata.backfill_ranges VALUES ('ks.t', 0, 1152921504606846975, NULL, NULL, 0, '2027-01-02 12:12:12.56474+00');
INSERT INTO cdc_metadata.backfill_ranges VALUES ('ks.t', 2305843009213693952, 3458764513820540927, NULL, NULL, 0, '2027-01-02 12:12:12.621458+00');
INSERT INTO cdc_metadata.backfill_ranges VALUES ('ks.t', 3458764513820540928, 4611686018427387903, NULL, NULL, 0, '2027-01-02 12:12:12.623483+00');
INSERT INTO cdc_metadata.backfill_ranges VALUES ('ks.t', 4611686018427387904, 5764607523034234879, NULL, NULL, 0, '2027-01-02 12:12:12.673676+00');
INSERT INTO cdc_metadata.backfill_ranges VALUES ('ks.t', 5764607523034234880, 6917529027641081855, NULL, NULL, 0, '2027-01-02 12:12:12.675956+00');
INSERT INTO cdc_metadata.backfill_ranges VALUES ('ks.t', 6917529027641081856, 8070450532247928831, NULL, NULL, 0, '2027-01-02 12:12:12.759502+00');
INSERT INTO cdc_metadata.backfill_ranges VALUES ('ks.t', 8070450532247928832, 9223372036854775807, NULL, NULL, 0, '2027-01-02 12:12:12.770252+00');
INSERT INTO cdc_metadata.changing_batches VALUES ('ks.t', '2027-01-02 12:12:25.702004+00', 33);
INSERT INTO cdc_metadata.changing_batches VALUES ('ks.t', '2027-01-02 12:12:39.83733+00', 34);
INSERT INTO cdc_metadata.columns VALUES ('ks.t', 'p', 0, 'partition_key', false, '{"kind": "int", "parts": [], "dimension": 0, "multi_cell": false, "field_names": []}', 0, NULL);
INSERT INTO cdc_metadata.columns VALUES ('ks.t', 'c', 1, 'clustering', false, '{"kind": "bigint", "parts": [], "dimension": 0, "multi_cell": false, "field_names": []}', 0, NULL);
INSERT INTO cdc_metadata.columns VALUES ('ks.t', 'amount', 2, 'regular', false, '{"kind": "decimal", "parts": [], "dimension": 0, "multi_cell": false, "field_names": []}', 0, NULL);
INSERT INTO cdc_metadata.columns VALUES ('ks.t', 'note', 3, 'regular', false, '{"kind": "text", "parts": [], "dimension": 0, "multi_cell": false, "field_names": []}', 0, NULL);
INSERT INTO cdc_metadata.columns VALUES ('ks.t', 'owner', 4, 'static', false, '{"kind": "text", "parts": [], "dimension": 0, "multi_cell": false, "field_names": []}', 0, NULL);
INSERT INTO cdc_metadata.columns VALUES ('ks.t', 'tags', 5, 'regular', false, '{"kind": "set", "parts": [{"kind": "text", "parts": [], "dimension": 0, "multi_cell": false, "field_names": []}], "dimension": 0, "multi_cell": true, "field_names": []}', 0, NULL);
INSERT INTO cdc_metadata.erased_keys VALUES ('ks.t', '20270102T121240.420Z-786142a4', '\x68af3f4c8735bbc439f59918549794c242048cbf1f0673502c2a468b926d96b6', '\x68af3f4c8735bbc439f59918549794c242048cbf1f0673502c2a468b926d96b6', 20, '\x7f67c329925f98c35284fec73ecf40704738b8d991f05f2d0597e6a5548d9c1d', -7152466715967614097, 1798891960603780, false);
INSERT INTO cdc_metadata.erasures VALUES ('ks.t', '20270102T121240.420Z-786142a4', '2027-01-02 12:12:40.42019+00', 'root', 'scylla1', '', '\xd45af1a075077215ccb5256ffcfa64efa5e9c50bacc1fa15421c6e233e35ce6c', NULL, NULL);
INSERT INTO cdc_metadata.event_log VALUES (1, 'ks.t', 'backfill', '2027-01-02 12:12:12.275424+00', 0, 0.002587189, NULL);
INSERT INTO cdc_metadata.event_log VALUES (3, 'ks.t', 'backfill', '2027-01-02 12:12:12.296589+00', 0, 0.014604693, NULL);
INSERT INTO cdc_metadata.event_log VALUES (7, 'ks.t', 'backfill', '2027-01-02 12:12:12.39024+00', 0, 0.000276212, NULL);
INSERT INTO cdc_metadata.event_log VALUES (8, 'ks.t', 'backfill', '2027-01-02 12:12:12.399328+00', 0, 0.003130579, NULL);
INSERT INTO cdc_metadata.event_log VALUES (11, 'ks.t', 'backfill', '2027-01-02 12:12:12.426274+00', 0, 0.000236243, NULL);
INSERT INTO cdc_metadata.event_log VALUES (12, 'ks.t', 'backfill', '2027-01-02 12:12:12.433699+00', 0, 0.003703924, NULL);
INSERT INTO cdc_metadata.event_log VALUES (14, 'ks.t', 'backfill', '2027-01-02 12:12:12.482784+00', 0, 0.000379496, NULL);
INSERT INTO cdc_metadata.event_log VALUES (16, 'ks.t', 'backfill', '2027-01-02 12:12:12.494268+00', 0, 0.003698296, NULL);
INSERT INTO cdc_metadata.event_log VALUES (17, 'ks.t', 'backfill', '2027-01-02 12:12:12.542334+00', 0, 0.000218737, NULL);
INSERT INTO cdc_metadata.event_log VALUES (19, 'ks.t', 'backfill', '2027-01-02 12:12:12.555002+00', 0, 0.0023462, NULL);
INSERT INTO cdc_metadata.event_log VALUES (21, 'ks.t', 'backfill', '2027-01-02 12:12:12.595073+00', 0, 0.000435039, NULL);
INSERT INTO cdc_metadata.event_log VALUES (23, 'ks.t', 'backfill', '2027-01-02 12:12:12.61295+00', 0, 0.004488735, NULL);
INSERT INTO cdc_metadata.event_log VALUES (25, 'ks.t', 'backfill', '2027-01-02 12:12:12.65601+00', 0, 0.000378684, NULL);
INSERT INTO cdc_metadata.event_log VALUES (27, 'ks.t', 'backfill', '2027-01-02 12:12:12.667857+00', 0, 0.003443706, NULL);
INSERT INTO cdc_metadata.event_log VALUES (29, 'ks.t', 'backfill', '2027-01-02 12:12:12.731671+00', 0, 0.000185386, NULL);
INSERT INTO cdc_metadata.event_log VALUES (31, 'ks.t', 'backfill', '2027-01-02 12:12:12.750575+00', 0, 0.007657231, NULL);
INSERT INTO cdc_metadata.event_log VALUES (33, 'ks.t', 'check', '2027-01-02 12:12:25.686411+00', 3, 0.000494598, NULL);
INSERT INTO cdc_metadata.event_log VALUES (33, 'ks.t', 'replay', '2027-01-02 12:12:25.686411+00', 3, 0.006320977, NULL);
INSERT INTO cdc_metadata.event_log VALUES (33, 'ks.t', 'history', '2027-01-02 12:12:25.686411+00', 3, 0.001653536, NULL);
INSERT INTO cdc_metadata.event_log VALUES (33, 'ks.t', 'promote', '2027-01-02 12:12:25.686411+00', 3, 0.016603764, '{"update_ratio": 0.0, "schema_migration": false}');
INSERT INTO cdc_metadata.event_log VALUES (33, 'ks.t', 'replica', '2027-01-02 12:12:25.686411+00', 3, 0.000633715, NULL);
INSERT INTO cdc_metadata.event_log VALUES (34, 'ks.t', 'check', '2027-01-02 12:12:39.815008+00', 4, 0.000783788, NULL);
INSERT INTO cdc_metadata.event_log VALUES (34, 'ks.t', 'replay', '2027-01-02 12:12:39.815008+00', 4, 0.01122375, NULL);
INSERT INTO cdc_metadata.event_log VALUES (34, 'ks.t', 'history', '2027-01-02 12:12:39.815008+00', 4, 0.002124129, NULL);
INSERT INTO cdc_metadata.event_log VALUES (34, 'ks.t', 'promote', '2027-01-02 12:12:39.815008+00', 4, 0.023001445, '{"update_ratio": 0.5, "schema_migration": false}');
INSERT INTO cdc_metadata.event_log VALUES (34, 'ks.t', 'replica', '2027-01-02 12:12:39.815008+00', 4, 0.001162484, NULL);
INSERT INTO cdc_metadata.event_log VALUES (35, 'ks.t', 'erase', '2027-01-02 12:12:40.639338+00', 0, 0.02979529, '{"rows": {}}');
INSERT INTO cdc_metadata.event_log VALUES (2, 'ks.t', 'backfill', '2027-01-02 12:12:12.275512+00', 0, 0.001078078, NULL);
INSERT INTO cdc_metadata.event_log VALUES (4, 'ks.t', 'backfill', '2027-01-02 12:12:12.299017+00', 0, 0.003056899, NULL);
INSERT INTO cdc_metadata.event_log VALUES (5, 'ks.t', 'backfill', '2027-01-02 12:12:12.363538+00', 0, 0.000334099, NULL);
INSERT INTO cdc_metadata.event_log VALUES (6, 'ks.t', 'backfill', '2027-01-02 12:12:12.382337+00', 0, 0.0075894, NULL);
INSERT INTO cdc_metadata.event_log VALUES (9, 'ks.t', 'backfill', '2027-01-02 12:12:12.41696+00', 0, 0.000338064, NULL);
INSERT INTO cdc_metadata.event_log VALUES (10, 'ks.t', 'backfill', '2027-01-02 12:12:12.424459+00', 0, 0.007201501, NULL);
INSERT INTO cdc_metadata.event_log VALUES (13, 'ks.t', 'backfill', '2027-01-02 12:12:12.478772+00', 0, 0.000233368, NULL);
INSERT INTO cdc_metadata.event_log VALUES (15, 'ks.t', 'backfill', '2027-01-02 12:12:12.492708+00', 0, 0.002718555, NULL);
INSERT INTO cdc_metadata.event_log VALUES (18, 'ks.t', 'backfill', '2027-01-02 12:12:12.552911+00', 0, 0.000432315, NULL);
INSERT INTO cdc_metadata.event_log VALUES (20, 'ks.t', 'backfill', '2027-01-02 12:12:12.55875+00', 0, 0.005217061, NULL);
INSERT INTO cdc_metadata.event_log VALUES (22, 'ks.t', 'backfill', '2027-01-02 12:12:12.601586+00', 0, 0.000433997, NULL);
INSERT INTO cdc_metadata.event_log VALUES (24, 'ks.t', 'backfill', '2027-01-02 12:12:12.619246+00', 0, 0.002586237, NULL);
INSERT INTO cdc_metadata.event_log VALUES (26, 'ks.t', 'backfill', '2027-01-02 12:12:12.664472+00', 0, 0.000861395, NULL);
INSERT INTO cdc_metadata.event_log VALUES (28, 'ks.t', 'backfill', '2027-01-02 12:12:12.672666+00', 0, 0.001627207, NULL);
INSERT INTO cdc_metadata.event_log VALUES (30, 'ks.t', 'backfill', '2027-01-02 12:12:12.745592+00', 0, 0.000385775, NULL);
INSERT INTO cdc_metadata.event_log VALUES (32, 'ks.t', 'backfill', '2027-01-02 12:12:12.758435+00', 0, 0.008646226, NULL);
INSERT INTO cdc_metadata.evidence VALUES ('20270102T121241.552Z-88a6a24e', 'reconciliation', 'ks.t', 'equal', '2027-01-02 12:12:41.552039+00', '2027-01-02 12:12:42.230166+00', 'messina', 'warehouse1', '0.2.0', '{"target": "ks.t", "scope": "", "run_id": 36, "resumed": false, "cluster": "lab", "nodes": ["10.213.0.11"], "database": "10.213.0.31:5432/messina", "consistency": "QUORUM", "compared_columns": ["p", "c", "amount", "note", "owner", "tags"], "ignored_columns": [], "soft_delete": "", "watermark": "2027-01-02T12:12:36.031226+00:00", "last_watermark": "2027-01-02T12:12:37.031344+00:00", "rows_checked": 2, "target_rows": 2, "missing": 0, "mismatch": 0, "extra": 0, "in_flight": 0, "healed": 0, "is_foreign": false, "mismatches_by_column": {}}');
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'stage', '"ks_stage"."t"', 'origin', 1, 'text', NULL);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'stage', '"ks_stage"."t"', 'correlation_id', 2, 'text', NULL);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'stage', '"ks_stage"."t"', 'operation', 3, 'text', NULL);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'stage', '"ks_stage"."t"', 'scope', 4, 'text', NULL);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'stage', '"ks_stage"."t"', 'commit_timestamp', 5, 'bigint', NULL);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'stage', '"ks_stage"."t"', 'captured_at', 6, 'bigint', NULL);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'stage', '"ks_stage"."t"', 'format_version', 7, 'bigint', NULL);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'stage', '"ks_stage"."t"', 'touched', 8, 'text[]', NULL);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'stage', '"ks_stage"."t"', 'hidden_value', 9, 'boolean', NULL);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'stage', '"ks_stage"."t"', 'ttl', 10, 'bigint', NULL);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'stage', '"ks_stage"."t"', 'elements', 11, 'text', NULL);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'stage', '"ks_stage"."t"', 'clustering_range', 12, 'text', NULL);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'stage', '"ks_stage"."t"', 'row_key', 13, 'bytea', NULL);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'stage', '"ks_stage"."t"', 'row_key_end', 14, 'bytea', NULL);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'stage', '"ks_stage"."t"', 'arrived_at', 15, 'bigint', NULL);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'stage', '"ks_stage"."t"', 'kafka_topic', 16, 'text', NULL);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'stage', '"ks_stage"."t"', 'kafka_partition', 17, 'bigint', NULL);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'stage', '"ks_stage"."t"', 'kafka_offset', 18, 'bigint', NULL);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'stage', '"ks_stage"."t"', 'primary_key_p', 19, 'bigint', 1);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'stage', '"ks_stage"."t"', 'primary_key_c', 20, 'bigint', 2);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'stage', '"ks_stage"."t"', 'after_amount', 21, 'text', NULL);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'stage', '"ks_stage"."t"', 'after_note', 22, 'text', NULL);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'stage', '"ks_stage"."t"', 'after_owner', 23, 'text', NULL);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'stage', '"ks_stage"."t"', 'after_tags', 24, 'text', NULL);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'replica', '"ks"."t"', 'p', 1, 'integer', 1);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'replica', '"ks"."t"', 'c', 2, 'bigint', 2);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'replica', '"ks"."t"', 'amount', 3, 'numeric', NULL);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'replica', '"ks"."t"', 'note', 4, 'text', NULL);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'replica', '"ks"."t"', 'tags', 5, 'jsonb', NULL);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'replica', '"ks"."t"', '_exact', 6, 'jsonb', NULL);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'history', '"ks_history"."t"', 'p', 1, 'integer', 1);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'history', '"ks_history"."t"', 'c', 2, 'bigint', 2);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'history', '"ks_history"."t"', 'amount', 3, 'numeric', NULL);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'history', '"ks_history"."t"', 'note', 4, 'text', NULL);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'history', '"ks_history"."t"', 'tags', 5, 'jsonb', NULL);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'history', '"ks_history"."t"', '_exact', 6, 'jsonb', NULL);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'history', '"ks_history"."t"', '_valid_from', 7, 'timestamptz', NULL);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'history', '"ks_history"."t"', '_valid_to', 8, 'timestamptz', NULL);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'history', '"ks_history"."t"', '_deleted', 9, 'boolean', NULL);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'history', '"ks_history"."t"', '_correlation_id', 10, 'uuid', NULL);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'history', '"ks_history"."t"', '_origin', 11, 'text', NULL);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'replica', '"ks"."t_static"', 'p', 1, 'integer', 1);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'replica', '"ks"."t_static"', 'owner', 2, 'text', NULL);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'replica', '"ks"."t_static"', '_exact', 3, 'jsonb', NULL);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'history', '"ks_history"."t_static"', 'p', 1, 'integer', 1);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'history', '"ks_history"."t_static"', 'owner', 2, 'text', NULL);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'history', '"ks_history"."t_static"', '_exact', 3, 'jsonb', NULL);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'history', '"ks_history"."t_static"', '_valid_from', 4, 'timestamptz', NULL);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'history', '"ks_history"."t_static"', '_valid_to', 5, 'timestamptz', NULL);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'history', '"ks_history"."t_static"', '_deleted', 6, 'boolean', NULL);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'history', '"ks_history"."t_static"', '_correlation_id', 7, 'uuid', NULL);
INSERT INTO cdc_metadata.layer_columns VALUES ('ks.t', 'history', '"ks_history"."t_static"', '_origin', 8, 'text', NULL);
INSERT INTO cdc_metadata.migrations VALUES (1, '2027-01-02 12:11:07.7492+00');
INSERT INTO cdc_metadata.migrations VALUES (2, '2027-01-02 12:11:07.7492+00');
INSERT INTO cdc_metadata.migrations VALUES (3, '2027-01-02 12:11:07.7492+00');
INSERT INTO cdc_metadata.migrations VALUES (4, '2027-01-02 12:11:07.7492+00');
INSERT INTO cdc_metadata.migrations VALUES (5, '2027-01-02 12:11:07.7492+00');
INSERT INTO cdc_metadata.migrations VALUES (6, '2027-01-02 12:11:07.7492+00');
INSERT INTO cdc_metadata.migrations VALUES (7, '2027-01-02 12:11:07.7492+00');
INSERT INTO cdc_metadata.migrations VALUES (8, '2027-01-02 12:11:07.7492+00');
INSERT INTO cdc_metadata.migrations VALUES (9, '2027-01-02 12:11:07.7492+00');
INSERT INTO cdc_metadata.migrations VALUES (10, '2027-01-02 12:11:07.7492+00');
INSERT INTO cdc_metadata.migrations VALUES (11, '2027-01-02 12:11:07.7492+00');
INSERT INTO cdc_metadata.migrations VALUES (12, '2027-01-02 12:11:07.7492+00');
INSERT INTO cdc_metadata.reconciliation_checkpoints VALUES ('ks.t', '{"p":1}', '2027-01-02 12:12:41.575192', '2027-01-02 12:12:42.222288', 2, 0, 'completed', NULL, 'ks.t', '', 36, 'process 6452 on warehouse1', 6472, NULL, NULL, '2027-01-02 12:12:42.222288+00', '2027-01-02 12:12:42.222288+00');
INSERT INTO cdc_metadata.sealed_days VALUES ('ks.t', 20820, 478686316491521260468778745488699283026097273839661046549666650673863224410497);
INSERT INTO cdc_metadata.seals VALUES ('ks.t', 'empty', 1798891926086223, 3, 478686316491521260468778745488699283026097273839661046549666650673863224410497, '2cd278c58a39ff9f5f29b1023f96d0b57ba634e5c468a74db5195781c8fefda4', '5b3a5590a60186ce74097bb2e5748198978eca5b5744b2c5fe4dd1c77ce4e2ab');
INSERT INTO cdc_metadata.tables VALUES ('ks.t', 'b7adae10-06a5-11f2-acc7-655a77e596b5', 1, '{ks,t}', '{ks_history,t}', '{ks_stage,t}', '{}', true, NULL, '{}', 7, 6.9998336, 2, false, NULL, 1798891921046283, 1798891969032930, 0, '{"0": 2, "1": 5}', '{"0": 2, "1": 5}', '{"0": 2, "1": 5}', 1, NULL, '{}', '{}', '{}', 86400, '{}', NULL, NULL, '{}', NULL, NULL, NULL, '1798891801.469210/16664', 'iYcr8O0TQDa1rsJId/az3Q', 7, 1798891741046283, 1798891741046283, 0, 0, 0, '2027-01-02 12:12:12.770252+00', true, '00:00:05', true, '{}', '2027-01-02 12:12:40.666202+00', '2027-01-02 12:12:06.03752+00', '2027-01-02 12:12:40.666202+00');
INSERT INTO cdc_metadata.verifications VALUES ('20270102T121241.372Z-e8f1eed4', 'history', 'ks.t', '2027-01-02 12:12:41.26737+00', '2027-01-02 12:12:41.372868+00', 'messina-archive', 'warehouse1', '0.2.0', 'passed', '{}');
INSERT INTO ks.t VALUES (1, 1, 11.25, 'é', NULL, NULL);
INSERT INTO ks.t VALUES (1, 2, -3, NULL, '["a", "b"]', NULL);
INSERT INTO ks.t_static VALUES (1, 'desk', NULL);
INSERT INTO ks_history.t VALUES (1, 1, 10.50, 'é', NULL, NULL, '2027-01-02 12:12:19.743938+00', '2027-01-02 12:12:34.383716+00', false, '11618563-096a-413d-a137-d160c1328753', 'stream');
INSERT INTO ks_history.t VALUES (1, 2, -3, NULL, '["a"]', NULL, '2027-01-02 12:12:19.754813+00', '2027-01-02 12:12:34.388023+00', false, '7f506abe-53e7-4cd0-8c0f-398de580a217', 'stream');
INSERT INTO ks_history.t VALUES (2, 1, 7, NULL, NULL, NULL, '2027-01-02 12:12:19.760311+00', '2027-01-02 12:12:34.392386+00', false, 'cf2f16af-c0e7-4214-9824-80d700a6e7b0', 'stream');
INSERT INTO ks_history.t VALUES (1, 1, 11.25, 'é', NULL, NULL, '2027-01-02 12:12:34.383716+00', NULL, false, '13e499fd-2da1-4636-b2af-39dac4e6e3c4', 'stream');
INSERT INTO ks_history.t VALUES (1, 2, -3, NULL, '["a", "b"]', NULL, '2027-01-02 12:12:34.388023+00', NULL, false, '46dd6dd1-a3e9-4422-95f4-c755cfaca0ba', 'stream');
INSERT INTO ks_history.t VALUES (2, 1, NULL, NULL, NULL, NULL, '2027-01-02 12:12:34.392386+00', NULL, true, '27e0c909-f5c2-4fa6-821f-7a7a76c584ac', 'stream');
INSERT INTO ks_history.t_static VALUES (1, 'desk', NULL, '2027-01-02 12:12:34.390095+00', NULL, false, 'c1955a6d-80e4-46a4-8828-75038bdfca71', 'stream');
INSERT INTO ks_stage."t$changes" VALUES (33, 1, 1);
INSERT INTO ks_stage."t$changes" VALUES (33, 1, 2);
INSERT INTO ks_stage."t$changes" VALUES (33, 2, 1);
INSERT INTO ks_stage."t$changes" VALUES (34, 2, 1);
INSERT INTO ks_stage."t$changes" VALUES (34, 1, 1);
INSERT INTO ks_stage."t$changes" VALUES (34, 1, 2);
INSERT INTO ks_stage."t$deletes" VALUES ('\x52e9aeb38ba99790f32e899fc12b2e995e4de09c', 1798891954392386, '\x52e9aeb38ba99790f32e899fc12b2e995e4de09c038000000000000000ff', '\x52e9aeb38ba99790f32e899fc12b2e995e4de09cff', '27e0c909-f5c2-4fa6-821f-7a7a76c584ac');
INSERT INTO ks_stage."t$journal" VALUES ('\x478499982ae4e0cf771d15f41c101b32f6ec2e27038000000000000001', 1798891939743938, NULL, '11618563-096a-413d-a137-d160c1328753', 'stream', false, true, 1, 1, 1798891939743938, true, NULL, NULL, false, NULL, '10.50', true, NULL, 'é', true, NULL, NULL, NULL);
INSERT INTO ks_stage."t$journal" VALUES ('\x478499982ae4e0cf771d15f41c101b32f6ec2e27038000000000000002', 1798891939754813, NULL, '7f506abe-53e7-4cd0-8c0f-398de580a217', 'stream', false, true, 1, 2, 1798891939754813, true, NULL, NULL, false, NULL, '-3', true, NULL, NULL, false, NULL, '{"03610000": {"v": "a"}}', '{"put": {"03610000": {"v": "a"}}, "clear": true}');
INSERT INTO ks_stage."t$journal" VALUES ('\x52e9aeb38ba99790f32e899fc12b2e995e4de09c038000000000000001', 1798891939760311, NULL, 'cf2f16af-c0e7-4214-9824-80d700a6e7b0', 'stream', false, true, 2, 1, 1798891939760311, true, NULL, NULL, false, NULL, '7', true, NULL, NULL, false, NULL, NULL, NULL);
INSERT INTO ks_stage."t$journal" VALUES ('\x478499982ae4e0cf771d15f41c101b32f6ec2e27038000000000000001', 1798891954383716, 1798891954383716, '13e499fd-2da1-4636-b2af-39dac4e6e3c4', 'stream', false, true, 1, 1, 1798891939743938, false, NULL, NULL, false, NULL, '11.25', true, NULL, 'é', false, NULL, NULL, NULL);
INSERT INTO ks_stage."t$journal" VALUES ('\x478499982ae4e0cf771d15f41c101b32f6ec2e27038000000000000002', 1798891954388023, 1798891954388023, '46dd6dd1-a3e9-4422-95f4-c755cfaca0ba', 'stream', false, true, 1, 2, 1798891939754813, false, NULL, NULL, false, NULL, '-3', false, NULL, NULL, false, NULL, '{"03610000": {"v": "a"}, "03620000": {"v": "b"}}', '{"put": {"03620000": {"v": "b"}}}');
INSERT INTO ks_stage."t$journal" VALUES ('\x52e9aeb38ba99790f32e899fc12b2e995e4de09c038000000000000001', 1798891954392386, 1798891954392386, '27e0c909-f5c2-4fa6-821f-7a7a76c584ac', 'stream', true, false, 2, 1, NULL, false, NULL, NULL, false, NULL, NULL, false, NULL, NULL, false, NULL, NULL, '{"put": {}, "clear": true}');
INSERT INTO ks_stage."t_static$changes" VALUES (34, 1);
INSERT INTO ks_stage."t_static$journal" VALUES ('\x478499982ae4e0cf771d15f41c101b32f6ec2e27', 1798891954390095, NULL, 'c1955a6d-80e4-46a4-8828-75038bdfca71', 'stream', false, true, 1, NULL, false, NULL, NULL, false, NULL, 'desk', true, NULL);
SELECT pg_catalog.setval('cdc_metadata.batch_ids', 36, true);
SELECT pg_catalog.setval('cdc_metadata.diagnostic_log_id_seq', 1, false);
SELECT pg_catalog.setval('cdc_metadata.quarantine_id_seq', 1, false);
SELECT pg_catalog.setval('cdc_metadata.reconciliation_log_id_seq', 1, false);
SELECT pg_catalog.setval('cdc_metadata.reconciliation_repairs_id_seq', 1, false);
SELECT pg_catalog.setval('ks_stage."t$rechecks_id_seq"', 1, false);
SELECT pg_catalog.setval('ks_stage."t_static$rechecks_id_seq"', 1, false);
ALTER TABLE ONLY cdc_metadata.awaited_columns
    ADD CONSTRAINT awaited_columns_pkey PRIMARY KEY (table_name, column_name);
ALTER TABLE ONLY cdc_metadata.backfill_ranges
    ADD CONSTRAINT backfill_ranges_pkey PRIMARY KEY (table_name, first_token);
ALTER TABLE ONLY cdc_metadata.changing_batches
    ADD CONSTRAINT changing_batches_pkey PRIMARY KEY (table_name, changed_at);
ALTER TABLE ONLY cdc_metadata.columns
    ADD CONSTRAINT columns_pkey PRIMARY KEY (table_name, column_name);
ALTER TABLE ONLY cdc_metadata.diagnostic_log
    ADD CONSTRAINT diagnostic_log_pkey PRIMARY KEY (id);
ALTER TABLE ONLY cdc_metadata.erased_keys
    ADD CONSTRAINT erased_keys_pkey PRIMARY KEY (table_name, partition, digest, erasure);
ALTER TABLE ONLY cdc_metadata.erasures
    ADD CONSTRAINT erasures_key PRIMARY KEY (table_name, id);
ALTER TABLE ONLY cdc_metadata.event_log
    ADD CONSTRAINT event_log_pkey PRIMARY KEY (batch_id, table_name, step);
ALTER TABLE ONLY cdc_metadata.evidence
    ADD CONSTRAINT evidence_pkey PRIMARY KEY (id);
ALTER TABLE ONLY cdc_metadata.gaps
    ADD CONSTRAINT gaps_pkey PRIMARY KEY (table_name, began_at);
ALTER TABLE ONLY cdc_metadata.layer_columns
    ADD CONSTRAINT layer_columns_pkey PRIMARY KEY (table_name, relation, column_name);
ALTER TABLE ONLY cdc_metadata.load_days
    ADD CONSTRAINT load_days_pkey PRIMARY KEY (table_name, day);
ALTER TABLE ONLY cdc_metadata.loads
    ADD CONSTRAINT loads_pkey PRIMARY KEY (table_name);
ALTER TABLE ONLY cdc_metadata.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY cdc_metadata.problems
    ADD CONSTRAINT problems_pkey PRIMARY KEY (table_name, job);
ALTER TABLE ONLY cdc_metadata.quarantine
    ADD CONSTRAINT quarantine_pkey PRIMARY KEY (id);
ALTER TABLE ONLY cdc_metadata.quarantine
    ADD CONSTRAINT quarantine_table_name_queue_fingerprint_key UNIQUE (table_name, queue, fingerprint);
ALTER TABLE ONLY cdc_metadata.reader_grants
    ADD CONSTRAINT reader_grants_pkey PRIMARY KEY (reader, privilege, schema_name);
ALTER TABLE ONLY cdc_metadata.reconciliation_checkpoints
    ADD CONSTRAINT reconciliation_checkpoints_pkey PRIMARY KEY (table_name);
ALTER TABLE ONLY cdc_metadata.reconciliation_log
    ADD CONSTRAINT reconciliation_log_pkey PRIMARY KEY (id);
ALTER TABLE ONLY cdc_metadata.reconciliation_repairs
    ADD CONSTRAINT reconciliation_repairs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY cdc_metadata.reconciliation_suspects
    ADD CONSTRAINT reconciliation_suspects_pkey PRIMARY KEY (run_id, is_static, digest);
ALTER TABLE ONLY cdc_metadata.sealed_days
    ADD CONSTRAINT sealed_days_pkey PRIMARY KEY (table_name, day);
ALTER TABLE ONLY cdc_metadata.seals
    ADD CONSTRAINT seals_pkey PRIMARY KEY (table_name);
ALTER TABLE ONLY cdc_metadata.tables
    ADD CONSTRAINT tables_pkey PRIMARY KEY (table_name);
ALTER TABLE ONLY cdc_metadata.undo_writes
    ADD CONSTRAINT undo_writes_pkey PRIMARY KEY (table_name, ts, row_digest);
ALTER TABLE ONLY cdc_metadata.undos
    ADD CONSTRAINT undos_pkey PRIMARY KEY (id);
ALTER TABLE ONLY cdc_metadata.verifications
    ADD CONSTRAINT verifications_pkey PRIMARY KEY (id);
ALTER TABLE ONLY ks.t
    ADD CONSTRAINT t_pkey PRIMARY KEY (p, c);
ALTER TABLE ONLY ks.t_static
    ADD CONSTRAINT t_static_pkey PRIMARY KEY (p);
ALTER TABLE ONLY ks_history.t
    ADD CONSTRAINT t_pkey PRIMARY KEY (p, c, _valid_from);
ALTER TABLE ONLY ks_history.t_static
    ADD CONSTRAINT t_static_pkey PRIMARY KEY (p, _valid_from);
ALTER TABLE ONLY ks_stage."t$expiries"
    ADD CONSTRAINT "t$expiries_pkey" PRIMARY KEY (row_key);
ALTER TABLE ONLY ks_stage."t$journal"
    ADD CONSTRAINT "t$journal_pkey" PRIMARY KEY (row_key, ts);
ALTER TABLE ONLY ks_stage."t$rechecks"
    ADD CONSTRAINT "t$rechecks_pkey" PRIMARY KEY (id);
ALTER TABLE ONLY ks_stage."t_static$expiries"
    ADD CONSTRAINT "t_static$expiries_pkey" PRIMARY KEY (row_key);
ALTER TABLE ONLY ks_stage."t_static$journal"
    ADD CONSTRAINT "t_static$journal_pkey" PRIMARY KEY (row_key, ts);
ALTER TABLE ONLY ks_stage."t_static$rechecks"
    ADD CONSTRAINT "t_static$rechecks_pkey" PRIMARY KEY (id);
CREATE INDEX diagnostic_log_batch_id_idx ON cdc_metadata.diagnostic_log USING btree (batch_id) WHERE (batch_id IS NOT NULL);
CREATE INDEX diagnostic_log_logged_at_idx ON cdc_metadata.diagnostic_log USING btree (logged_at);
CREATE INDEX event_log_logged_at_idx ON cdc_metadata.event_log USING btree (logged_at);
CREATE INDEX evidence_started_at_idx ON cdc_metadata.evidence USING btree (started_at);
CREATE INDEX evidence_subject_idx ON cdc_metadata.evidence USING btree (subject) WHERE (kind = 'removal'::text);
CREATE INDEX idx_reconciliation_discovered ON cdc_metadata.reconciliation_log USING btree (discovered_at);
CREATE INDEX idx_reconciliation_resolved ON cdc_metadata.reconciliation_log USING btree (resolved);
CREATE INDEX idx_reconciliation_status ON cdc_metadata.reconciliation_checkpoints USING btree (status);
CREATE INDEX idx_reconciliation_table ON cdc_metadata.reconciliation_log USING btree (table_name);
CREATE INDEX idx_repairs_executed ON cdc_metadata.reconciliation_repairs USING btree (executed_at);
CREATE INDEX idx_repairs_success ON cdc_metadata.reconciliation_repairs USING btree (success);
CREATE INDEX idx_repairs_table ON cdc_metadata.reconciliation_repairs USING btree (table_name);
CREATE INDEX quarantine_resolved_at_idx ON cdc_metadata.quarantine USING btree (resolved_at) WHERE (resolved_at IS NOT NULL);
CREATE INDEX quarantine_table_name_id_idx ON cdc_metadata.quarantine USING btree (table_name, id) WHERE (resolution IS NULL);
CREATE INDEX reconciliation_log_confirmed_run_id_idx ON cdc_metadata.reconciliation_log USING btree (confirmed_run, id);
CREATE INDEX reconciliation_log_resolved_at_idx ON cdc_metadata.reconciliation_log USING btree (resolved_at) WHERE resolved;
CREATE UNIQUE INDEX reconciliation_log_table_name_target_is_static_sha256_idx ON cdc_metadata.reconciliation_log USING btree (table_name, target, is_static, sha256(row_key)) WHERE (NOT resolved);
CREATE INDEX reconciliation_repairs_reconciliation_log_id_idx ON cdc_metadata.reconciliation_repairs USING btree (reconciliation_log_id);
CREATE INDEX verifications_subject_started_at_idx ON cdc_metadata.verifications USING btree (subject, started_at);
CREATE INDEX t__valid_from_idx ON ks_history.t USING btree (_valid_from);
CREATE INDEX t__valid_to__valid_from_idx ON ks_history.t USING btree (_valid_to, _valid_from) WHERE (_valid_to IS NOT NULL);
CREATE UNIQUE INDEX t_p_c_idx ON ks_history.t USING btree (p, c) WHERE (_valid_to IS NULL);
CREATE INDEX t_static__valid_from_idx ON ks_history.t_static USING btree (_valid_from);
CREATE INDEX t_static__valid_to__valid_from_idx ON ks_history.t_static USING btree (_valid_to, _valid_from) WHERE (_valid_to IS NOT NULL);
CREATE UNIQUE INDEX t_static_p_idx ON ks_history.t_static USING btree (p) WHERE (_valid_to IS NULL);
CREATE INDEX "t$changes_batch_id_idx" ON ks_stage."t$changes" USING btree (batch_id);
CREATE INDEX "t$deletes_partition_ts_idx" ON ks_stage."t$deletes" USING btree (partition, ts);
CREATE INDEX "t$expiries_due_idx" ON ks_stage."t$expiries" USING btree (due);
CREATE INDEX "t$journal_prune_at_idx" ON ks_stage."t$journal" USING btree (prune_at) WHERE (prune_at IS NOT NULL);
CREATE INDEX "t$journal_ts_idx" ON ks_stage."t$journal" USING brin (ts) WITH (autosummarize='on');
CREATE INDEX "t_static$changes_batch_id_idx" ON ks_stage."t_static$changes" USING btree (batch_id);
CREATE INDEX "t_static$expiries_due_idx" ON ks_stage."t_static$expiries" USING btree (due);
CREATE INDEX "t_static$journal_prune_at_idx" ON ks_stage."t_static$journal" USING btree (prune_at) WHERE (prune_at IS NOT NULL);
CREATE INDEX "t_static$journal_ts_idx" ON ks_stage."t_static$journal" USING brin (ts) WITH (autosummarize='on');
ALTER TABLE ONLY cdc_metadata.awaited_columns
    ADD CONSTRAINT awaited_columns_table_name_fkey FOREIGN KEY (table_name) REFERENCES cdc_metadata.tables(table_name) ON DELETE CASCADE;
ALTER TABLE ONLY cdc_metadata.backfill_ranges
    ADD CONSTRAINT backfill_ranges_table_name_fkey FOREIGN KEY (table_name) REFERENCES cdc_metadata.tables(table_name) ON DELETE CASCADE;
ALTER TABLE ONLY cdc_metadata.changing_batches
    ADD CONSTRAINT changing_batches_table_name_fkey FOREIGN KEY (table_name) REFERENCES cdc_metadata.tables(table_name) ON DELETE CASCADE;
ALTER TABLE ONLY cdc_metadata.columns
    ADD CONSTRAINT columns_table_name_fkey FOREIGN KEY (table_name) REFERENCES cdc_metadata.tables(table_name) ON DELETE CASCADE;
ALTER TABLE ONLY cdc_metadata.erased_keys
    ADD CONSTRAINT erased_keys_table_name_erasure_fkey FOREIGN KEY (table_name, erasure) REFERENCES cdc_metadata.erasures(table_name, id);
ALTER TABLE ONLY cdc_metadata.layer_columns
    ADD CONSTRAINT layer_columns_table_name_fkey FOREIGN KEY (table_name) REFERENCES cdc_metadata.tables(table_name) ON DELETE CASCADE;
ALTER TABLE ONLY cdc_metadata.load_days
    ADD CONSTRAINT load_days_table_name_fkey FOREIGN KEY (table_name) REFERENCES cdc_metadata.loads(table_name) ON DELETE CASCADE;
ALTER TABLE ONLY cdc_metadata.loads
    ADD CONSTRAINT loads_table_name_fkey FOREIGN KEY (table_name) REFERENCES cdc_metadata.tables(table_name) ON DELETE CASCADE;
ALTER TABLE ONLY cdc_metadata.reconciliation_repairs
    ADD CONSTRAINT reconciliation_repairs_reconciliation_log_id_fkey FOREIGN KEY (reconciliation_log_id) REFERENCES cdc_metadata.reconciliation_log(id) ON DELETE CASCADE;
ALTER TABLE ONLY cdc_metadata.sealed_days
    ADD CONSTRAINT sealed_days_table_name_fkey FOREIGN KEY (table_name) REFERENCES cdc_metadata.tables(table_name) ON DELETE CASCADE;
ALTER TABLE ONLY cdc_metadata.seals
    ADD CONSTRAINT seals_table_name_fkey FOREIGN KEY (table_name) REFERENCES cdc_metadata.tables(table_name) ON DELETE CASCADE;
ALTER TABLE ONLY cdc_metadata.undo_writes
    ADD CONSTRAINT undo_writes_undo_fkey FOREIGN KEY (undo) REFERENCES cdc_metadata.undos(id);
