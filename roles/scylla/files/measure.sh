#!/bin/sh
# Prints the machine's size as JSON, with the limit on ScyllaDB's cores in the file $1, or 0.
set -eu
megabytes() { awk -v name="$1:" '$1 == name { print int($2 / 1024) }' /proc/meminfo; }
limit=$(grep -os -e '--smp=[0-9]*' "$1" | cut -d= -f2)
printf '{"memory_mb": %d, "swap_mb": %d, "cpus": %d, "cpu_limit": %d}\n' \
    "$(megabytes MemTotal)" "$(megabytes SwapTotal)" "$(nproc)" "${limit:-0}"
