-- The audit tables, and the state of tables that are loaded by comparison.
-- docs/bookkeeping.md describes what operators may query. A target of '' is the replica.

-- Queries set the audit tables' times against now(), so they are in the zone that sessions start in.
CREATE FUNCTION cdc_metadata.local_now() RETURNS timestamp LANGUAGE sql STABLE
RETURN now() AT TIME ZONE (SELECT reset_val FROM pg_settings WHERE name = 'TimeZone');

CREATE TABLE cdc_metadata.reconciliation_checkpoints (
    table_name varchar(255) PRIMARY KEY,  -- then which part, and which target, if not the usual
    last_reconciled_key text NOT NULL,
    reconciliation_started_at timestamp NOT NULL,
    reconciliation_completed_at timestamp,
    total_rows_checked bigint DEFAULT 0,
    discrepancies_found integer DEFAULT 0,
    status varchar(20) NOT NULL CHECK (status IN ('running', 'completed', 'failed')),
    error_message text,
    source_table text,
    target text NOT NULL DEFAULT '',
    run_id bigint,
    holder text,  -- the host and the process
    backend_pid integer,
    column_map jsonb,  -- of another tool's table, for `repair`
    state jsonb,  -- where to resume; it carries its own version
    saved_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX idx_reconciliation_status ON cdc_metadata.reconciliation_checkpoints (status);

-- Keys that differed in a scan, and are yet to be judged. A key can be too long for an index.
CREATE TABLE cdc_metadata.reconciliation_suspects (
    run_id bigint,
    is_static boolean,
    digest bytea GENERATED ALWAYS AS (sha256(row_key)) STORED,
    table_name text NOT NULL,
    row_key bytea NOT NULL,
    framed_key bytea NOT NULL,
    PRIMARY KEY (run_id, is_static, digest)
);

CREATE TABLE cdc_metadata.reconciliation_log (
    id bigserial PRIMARY KEY,
    table_name varchar(255) NOT NULL,
    primary_key_json jsonb NOT NULL,
    discrepancy_type varchar(50) NOT NULL
        CHECK (discrepancy_type IN ('missing', 'mismatch', 'extra')),
    scylla_value_json jsonb,
    postgres_value_json jsonb,
    discovered_at timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP,
    resolved boolean NOT NULL DEFAULT false,
    resolved_at timestamp,
    resolution_method varchar(100),
    target text NOT NULL DEFAULT '',
    is_static boolean NOT NULL DEFAULT false,
    columns text[] NOT NULL DEFAULT '{}',  -- those that differ, in a mismatch
    seen_run bigint,  -- the last run that found it
    confirmed_run bigint,  -- the last that also confirmed it
    row_key bytea,
    framed_key bytea,  -- the key's CQL bytes
    key_layout text,  -- the names and types that those bytes have
    evidence bytea  -- a hash of the values that differed
);
CREATE INDEX idx_reconciliation_table ON cdc_metadata.reconciliation_log (table_name);
CREATE INDEX idx_reconciliation_resolved ON cdc_metadata.reconciliation_log (resolved);
CREATE INDEX idx_reconciliation_discovered ON cdc_metadata.reconciliation_log (discovered_at);
CREATE INDEX ON cdc_metadata.reconciliation_log (confirmed_run, id);
CREATE INDEX ON cdc_metadata.reconciliation_log (resolved_at) WHERE resolved;
CREATE UNIQUE INDEX ON cdc_metadata.reconciliation_log
    (table_name, target, is_static, sha256(row_key)) WHERE NOT resolved;

CREATE TABLE cdc_metadata.reconciliation_repairs (
    id bigserial PRIMARY KEY,
    reconciliation_log_id bigint REFERENCES cdc_metadata.reconciliation_log (id) ON DELETE CASCADE,
    table_name varchar(255) NOT NULL,
    primary_key_json jsonb NOT NULL,
    repair_action varchar(50) NOT NULL
        CHECK (repair_action IN ('insert', 'update', 'delete', 'skip')),
    repair_query text,
    executed_at timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP,
    success boolean NOT NULL,
    error_message text
);
CREATE INDEX idx_repairs_table ON cdc_metadata.reconciliation_repairs (table_name);
CREATE INDEX idx_repairs_success ON cdc_metadata.reconciliation_repairs (success);
CREATE INDEX idx_repairs_executed ON cdc_metadata.reconciliation_repairs (executed_at);
CREATE INDEX ON cdc_metadata.reconciliation_repairs (reconciliation_log_id);

-- The planner's statistics would keep samples of erased values.
ALTER TABLE cdc_metadata.reconciliation_checkpoints ALTER last_reconciled_key SET STATISTICS 0,
    ALTER state SET STATISTICS 0, ALTER error_message SET STATISTICS 0;
ALTER TABLE cdc_metadata.reconciliation_suspects ALTER row_key SET STATISTICS 0,
    ALTER framed_key SET STATISTICS 0;
ALTER TABLE cdc_metadata.reconciliation_log ALTER primary_key_json SET STATISTICS 0,
    ALTER scylla_value_json SET STATISTICS 0, ALTER postgres_value_json SET STATISTICS 0,
    ALTER row_key SET STATISTICS 0, ALTER framed_key SET STATISTICS 0;
ALTER TABLE cdc_metadata.reconciliation_repairs ALTER primary_key_json SET STATISTICS 0,
    ALTER repair_query SET STATISTICS 0, ALTER error_message SET STATISTICS 0;

-- One row for each table with `capture: compare`. Times are microseconds.
CREATE TABLE cdc_metadata.loads (
    table_name text PRIMARY KEY REFERENCES cdc_metadata.tables ON DELETE CASCADE,
    requested_at bigint NOT NULL DEFAULT 0,  -- someone waits for a load that starts later
    counts_accepted_at bigint,  -- the next load may shrink or grow by any ratio
    started_at bigint NOT NULL DEFAULT 0,  -- of the latest load
    observed_at bigint NOT NULL DEFAULT 0,  -- the same, or when it was last resumed
    unfinished boolean NOT NULL DEFAULT false,
    staged_through bigint,  -- the start of the latest load that was completed
    window_column text,  -- that load_days and rows were counted by
    rows bigint  -- that it found, in a table that is compared whole
);

CREATE TABLE cdc_metadata.load_days (
    table_name text REFERENCES cdc_metadata.loads ON DELETE CASCADE,
    day date,
    rows bigint NOT NULL,
    changed bigint NOT NULL,
    loaded_at timestamptz NOT NULL,  -- when the reading began
    PRIMARY KEY (table_name, day)
);
