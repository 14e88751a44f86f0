#!/usr/bin/env bash
# Runs the lab's tests. Usage: suites.sh main | area NAME | areas | long NAME
# One lab is up at a time: on two cores, the idle services of a second would slow the first.
set -euo pipefail
cd "$(dirname "$0")/.."
export MESSINA_LAB=test

AREAS=(standin provision health manual backup pipeline reconcile faults recovery)
WITH_OWN_LAB=(nodes cluster own_certificates existing_systems first_release)
SCENARIOS=(main_job standin provision health backup pipeline recovery dbt "${WITH_OWN_LAB[@]}")

# Arguments: a name, and an expression of marks.
run_suite() {
    local tests=tests/lab/$1 lanes=()
    if is_among "$1" pipeline backup && [ "$2" != long ]; then # see tests/support/lanes.py
        lanes=(--numprocesses=2 --dist=loadgroup --no-loadscope-reorder)
    fi
    if [ ! -d "$tests" ]; then # a Molecule scenario that makes its own lab
        tests=molecule/${1/#nodes/recover_nodes}/tests
    fi
    pytest --durations=10 "${lanes[@]}" "$tests" -m "$2" -k "${ONLY:-}"
}

is_among() {
    [[ " ${*:2} " == *" $1 "* ]]
}

refuse() {
    echo "$1" >&2
    exit 2
}

new_lab() {
    messina-lab down
    [ -n "${KEEP_LAB:-}" ] || trap 'messina-lab down' EXIT
}

# Provisioning leaves most of a core idle, so the checks that need no lab run beside it.
main() {
    local log status=0
    new_lab
    log=$(mktemp)
    nice -n 5 make --keep-going lint test-fast >"$log" 2>&1 &
    run_suite main_job 'not long' || status=1
    wait $! || status=1
    cat "$log"
    rm "$log"
    return $status
}

area() {
    is_among "${1:-}" "${AREAS[@]}" || refuse "Name an area with AREA=NAME: ${AREAS[*]}"
    run_suite "$1" 'not long'
}

areas() {
    local name failed=()
    for name in "${AREAS[@]}"; do
        area "$name" || failed+=("$name")
    done
    [ ${#failed[@]} = 0 ] || refuse "These areas failed: ${failed[*]}"
}

long() {
    is_among "${1:-}" "${SCENARIOS[@]}" || refuse "Name one with SCENARIO=NAME: ${SCENARIOS[*]}"
    [ "$1" != dbt ] || exec pytest tests/postgres -m long # which needs no lab
    new_lab
    if is_among "$1" "${WITH_OWN_LAB[@]}"; then run_suite "$1" ''; else run_suite "$1" long; fi
}

"$@"
