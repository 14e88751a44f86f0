#!/bin/sh
# Prints the machine's size as JSON, and whether the file in $1 limits ScyllaDB's cores.
set -eu
megabytes() { awk -v name="$1:" '$1 == name { print int($2 / 1024) }' /proc/meminfo; }
if grep -qs -e --smp "$1"; then limited=true; else limited=false; fi
printf '{"memory_mb": %d, "swap_mb": %d, "cpus": %d, "has_cpu_limit": %s}\n' \
    "$(megabytes MemTotal)" "$(megabytes SwapTotal)" "$(nproc)" "$limited"
