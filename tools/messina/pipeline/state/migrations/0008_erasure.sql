-- Each of Messina's sessions sets messina.hash_key, which is stored nowhere in the database.
-- `messina.model.hash_key` makes the same hashes.
CREATE FUNCTION cdc_metadata.keyed_hash(content bytea) RETURNS bytea
LANGUAGE sql STABLE PARALLEL SAFE
RETURN sha256(decode(current_setting('messina.hash_key'), 'hex') || sha256(content));

ALTER TABLE cdc_metadata.erasures RENAME TO unkeyed;

-- The register is permanent, so it does not go with its table. The repository has it too.
CREATE TABLE cdc_metadata.erasures (
    table_name text,
    id text,
    erased_at timestamptz NOT NULL,
    operator text NOT NULL,
    host text NOT NULL,
    reason text NOT NULL,
    key_id bytea NOT NULL,  -- the keyed hash of nothing
    column_name text,  -- if this purged a column, and not rows
    dropped_at bigint,  -- microseconds: when the source dropped that column, if it did
    CONSTRAINT erasures_key PRIMARY KEY (table_name, id)
);

-- Events of these rows are dropped. No value of a key is kept, only keyed hashes.
CREATE TABLE cdc_metadata.erased_keys (
    table_name text,
    erasure text,
    partition bytea,  -- of the first bytes of the row key
    digest bytea,  -- of the erased prefix of row keys
    length integer NOT NULL,  -- of that prefix
    record_key_digest bytea NOT NULL,  -- of the partition's key in Kafka
    masked_token bigint NOT NULL,  -- with the key, a restore finds the partition by this
    erased_through bigint NOT NULL,  -- microseconds: later writes are new data
    was_found boolean NOT NULL,
    PRIMARY KEY (table_name, partition, digest, erasure),
    FOREIGN KEY (table_name, erasure) REFERENCES cdc_metadata.erasures
);

DO $$
DECLARE
    key bytea := decode(current_setting('messina.hash_key'), 'hex');
BEGIN
    IF key = '' AND EXISTS (SELECT FROM cdc_metadata.unkeyed) THEN
        RAISE EXCEPTION 'the record of erasures needs the setting postgres.hash_key';
    END IF;
    ALTER TABLE cdc_metadata.unkeyed ADD id text;
    UPDATE cdc_metadata.unkeyed SET id = concat(
        to_char(cdc_metadata.to_timestamptz(erased_through), 'YYYYMMDD"T"HH24MISS.MS"Z-"'),
        left(encode(sha256(key || digest), 'hex'), 8)
    );
    INSERT INTO cdc_metadata.erasures
    SELECT table_name, id, cdc_metadata.to_timestamptz(erased_through), 'unknown', 'unknown',
        'recorded by release 0.1', cdc_metadata.keyed_hash('')
    FROM cdc_metadata.unkeyed;
    INSERT INTO cdc_metadata.erased_keys
    SELECT table_name, id, hashed, sha256(key || digest), length, sha256(key || record_key_digest),
        (
            ('x' || encode(partition, 'hex'))::bit(64)
            # ('x' || encode(cdc_metadata.keyed_hash(hashed), 'hex'))::bit(64)
        )::bigint,
        erased_through, true
    FROM cdc_metadata.unkeyed, cdc_metadata.keyed_hash(partition) AS hashed;
END
$$;
DROP TABLE cdc_metadata.unkeyed;
