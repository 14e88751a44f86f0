-- Each reconciliation, repair and recovery of the pipeline. Nothing removes a row.
-- docs/evidence.md describes the columns.
CREATE TABLE cdc_metadata.evidence (
    id text PRIMARY KEY,
    kind text NOT NULL,
    subject text NOT NULL,
    result text NOT NULL,
    started_at timestamptz NOT NULL,
    ended_at timestamptz,
    operator text NOT NULL,
    host text NOT NULL,
    version text NOT NULL,
    details json NOT NULL
);
CREATE INDEX ON cdc_metadata.evidence (started_at);

-- Earlier releases kept each table's latest run, and not who made it.
INSERT INTO cdc_metadata.evidence
SELECT to_char(began AT TIME ZONE 'UTC', 'YYYYMMDD"T"HH24MISS.MS"Z"-') || left(md5(table_name), 8),
    'reconciliation',
    (
        SELECT string_agg(CASE WHEN part ~ '^[a-z][a-z0-9_]*$' THEN part ELSE '"' || part || '"' END, '.')
        FROM unnest(string_to_array(source_table, '.')) AS part
    ),
    CASE WHEN discrepancies_found > 0 THEN 'differs' WHEN status = 'completed' THEN 'equal'
        WHEN reconciliation_completed_at IS NULL THEN 'unfinished' ELSE 'inconclusive' END,
    began, reconciliation_completed_at AT TIME ZONE zone,
    '', coalesce(substring(holder FROM ' on (.*)'), ''), '',
    json_build_object(
        'target', nullif(target, ''), 'is_foreign', target <> '',
        'scope', substring(table_name FROM ' (in part( shard \d+/\d+)?|shard \d+/\d+)'),
        'run_id', run_id, 'rows_checked', total_rows_checked, 'differences', discrepancies_found
    )
FROM cdc_metadata.reconciliation_checkpoints,
    (SELECT reset_val AS zone FROM pg_settings WHERE name = 'TimeZone') AS setting,
    LATERAL (SELECT reconciliation_started_at AT TIME ZONE zone AS began) AS beginning
WHERE source_table IS NOT NULL;
