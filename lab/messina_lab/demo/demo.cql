CREATE KEYSPACE IF NOT EXISTS trading
    WITH replication = {'class': 'NetworkTopologyStrategy', 'replication_factor': 1}
    AND tablets = {'enabled': false};

CREATE TABLE IF NOT EXISTS trading.balance_ledger (
    user_id bigint,
    asset_id text,
    seq bigint,
    avail decimal,
    frozen decimal,
    created_at timestamp,
    PRIMARY KEY ((user_id, asset_id), seq)
) WITH CLUSTERING ORDER BY (seq DESC);

CREATE MATERIALIZED VIEW IF NOT EXISTS trading.user_balances_by_user AS
    SELECT user_id, asset_id, seq, avail, frozen, created_at
    FROM trading.balance_ledger
    WHERE user_id IS NOT NULL AND asset_id IS NOT NULL AND seq IS NOT NULL
    PRIMARY KEY (user_id, asset_id, seq)
    WITH CLUSTERING ORDER BY (asset_id ASC, seq DESC);

-- Where CDC works on tablets this one has them, so the demo reads both of CDC's layouts.
CREATE KEYSPACE IF NOT EXISTS aviation
    WITH replication = {'class': 'NetworkTopologyStrategy', 'replication_factor': 1};

CREATE TABLE IF NOT EXISTS aviation.flights (
    origin text,
    flight_date date,
    carrier text,
    flight int,
    time_hour timestamp,
    dest text,
    tailnum text,
    distance int,
    sched_dep_time smallint,
    sched_arr_time smallint,
    dep_time smallint,
    arr_time smallint,
    dep_delay int,
    arr_delay int,
    air_time int,
    PRIMARY KEY ((origin, flight_date), carrier, flight, time_hour)
);
