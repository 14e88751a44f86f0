CREATE TABLE cdc_metadata.undos (
    id text PRIMARY KEY,
    table_name text NOT NULL,
    request text NOT NULL,  -- with no value from a row
    operator text NOT NULL,
    host text NOT NULL,
    started_at timestamptz NOT NULL DEFAULT now(),
    finished_at timestamptz,  -- null, like the counts, while it runs and after it was cut short
    writes_undone bigint,
    rows_written bigint,
    conflicts bigint
);

-- The log does not tell who made a write, so an undo says beforehand which are its own.
CREATE TABLE cdc_metadata.undo_writes (
    table_name text,
    ts bigint,  -- microseconds
    row_digest bytea,
    undo text NOT NULL REFERENCES cdc_metadata.undos,
    PRIMARY KEY (table_name, ts, row_digest)
);

-- When the range was last read from. It is not known for the reads before this migration.
ALTER TABLE cdc_metadata.backfill_ranges ADD read_at timestamptz NOT NULL DEFAULT now();
