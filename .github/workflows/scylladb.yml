---
# Qualifies a release of ScyllaDB:  gh workflow run scylladb.yml -f release=2026.2
name: ScyllaDB

"on":
  pull_request:
  push:
    branches: [main]
  workflow_dispatch:
    inputs:
      release:
        description: A line or a release. Read its licence first.
        required: true

permissions:
  contents: read

jobs:
  image:
    name: Recordings, self-test and reconciliation, on the image of ${{ matrix.release }}
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy: &releases
      fail-fast: false
      matrix:
        release: ${{ fromJSON(inputs.release && format('[{0}]', toJSON(inputs.release)) || '["6.2", "2026.1", "2026.2"]') }}
    env:
      PASSWORD: only-on-loopback
    services:
      postgres:
        image: postgres:15
        env:
          POSTGRES_PASSWORD: only-on-loopback
          POSTGRES_DB: messina
        ports: ["127.0.0.1:5432:5432"]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - name: Start ScyllaDB
        env:
          IMAGE: scylladb/scylla:${{ matrix.release }}
        run: |
          sudo sysctl fs.aio-max-nr=1048576
          cat >"$RUNNER_TEMP/scylla.yaml" <<EOF
          num_tokens: 16
          strict_is_not_null_in_views: true
          tablets_mode_for_new_keyspaces: enabled
          rf_rack_valid_keyspaces: true
          authenticator: PasswordAuthenticator
          authorizer: CassandraAuthorizer
          auth_superuser_name: admin
          auth_superuser_salted_password: $(openssl passwd -6 "$PASSWORD")
          EOF
          install --directory --mode=777 "$RUNNER_TEMP/scylla"
          docker run --detach --name scylla --network host \
            --volume "$RUNNER_TEMP/scylla.yaml:/etc/scylla/scylla.yaml:ro" \
            --volume "$RUNNER_TEMP/scylla:/var/lib/scylla" "$IMAGE" \
            --smp 2 --memory 4G --overprovisioned 1 --disable-version-check \
            --listen-address 127.0.0.1 --rpc-address 127.0.0.1 --api-address 127.0.0.1 --seeds 127.0.0.1

      - name: Wait for it
        timeout-minutes: 5
        run: until docker exec scylla cqlsh 127.0.0.1 -u admin -p "$PASSWORD" -e 'DESCRIBE CLUSTER'; do sleep 3; done

      # As root, to take its snapshots' files and to give it files to load.
      - name: Run the tests
        run: |
          jq --null-input '{
            cql: {hosts: ["127.0.0.1"], user: "admin", password: env.PASSWORD},
            node: {api_url: "http://127.0.0.1:10000", data_directory: "\(env.RUNNER_TEMP)/scylla/data"},
            postgres: {dsn: "postgresql://postgres:\(env.PASSWORD)@127.0.0.1/messina"}
          }' >"$RUNNER_TEMP/cluster.json"
          sudo make test-cluster CLUSTER="$RUNNER_TEMP/cluster.json"

      - name: Show its log
        if: failure()
        run: docker logs --tail 200 scylla

  packages:
    name: The demo, on the packages of ${{ matrix.release }}
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy: *releases
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - name: Provision, replicate, back up and recover
        env:
          RELEASE: ${{ matrix.release }}
        run: |
          sudo make demo SCYLLA="$RELEASE"
          sudo .venv/bin/messina-lab exec scylla1 -- messina doctor --self-test
